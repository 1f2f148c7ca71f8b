"""Change an XMP packet's properties, and leave all else in it as it was."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import xxhash

from photolore.export.summary import printable
from photolore.photos.xmp import PREFIXES, RDF, Properties

Node = Any  # of xml.dom.minidom: a property is an element, or an attribute of its description

_NAMESPACES = {prefix: namespace for namespace, prefix in PREFIXES.items()}
_XMLNS = "http://www.w3.org/2000/xmlns/"
_SYNTAX = (None, RDF, _XMLNS, "http://www.w3.org/XML/1998/namespace")
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">\n'
    f' <rdf:RDF xmlns:rdf="{RDF}">\n </rdf:RDF>\n</x:xmpmeta><?xpacket end="w"?>'
).encode()


class Packet:
    """Raises `ExpatError` or `ValueError` for what is not XMP, or declares a document type.

    Properties go by their usual prefix (`dc:subject`), or else by `{namespace}name`.
    """

    def __init__(self, content: bytes = b"") -> None:
        from defusedxml.minidom import parseString

        self._document = parseString(content if content.strip() else _EMPTY, forbid_dtd=True)
        found = self._document.getElementsByTagNameNS(RDF, "RDF")
        if not found:
            raise ValueError("it holds no XMP")
        self._root: Node = found[0]
        self._own: Node = None  # the description that takes new properties
        self._nodes: dict[str, list[Node]] = {}
        self._about = ""
        for description in _elements(self._root):
            self._about = self._about or description.getAttributeNS(RDF, "about")
            for node in _properties(description):
                self._nodes.setdefault(_name(node), []).append(node)

    def names(self) -> list[str]:
        return list(self._nodes)

    def values(self, name: str) -> list[str]:
        """A property's text, or that of all its items and fields."""
        return [text for node in self._nodes.get(name, ()) for text in _texts(node)]

    def properties(self) -> Properties:
        return {name: self.values(name) for name in self._nodes}

    def digest(self, name: str) -> str:
        """Stands for a property's content, in whichever of RDF's forms it is written."""
        return xxhash.xxh3_64_hexdigest("\0".join(sorted(self.values(name))).encode())

    def is_plain(self, name: str) -> bool:
        """Whether the property is nothing but text."""
        return not any(
            node.nodeType == node.ELEMENT_NODE and _properties(node) + _elements(node)
            for node in self._nodes.get(name, ())
        )

    def remove(self, name: str) -> None:
        for node in self._nodes.pop(name, ()):
            if node.nodeType == node.ATTRIBUTE_NODE:
                description = node.ownerElement
                description.removeAttributeNode(node)
            else:
                description = node.parentNode
                _detach(node)
            if description is not self._own and not _holds_anything(description):
                _detach(description)

    def put(self, name: str, value: str) -> None:
        self.remove(name)
        self._new_property(name).appendChild(self._document.createTextNode(printable(value)))

    def add_items(self, name: str, items: Sequence[str], kind: str = "Bag") -> None:
        """Add to a list. `kind` "Alt" is a text in several languages."""
        if not items:
            return
        lists = self._inside(name, ("Bag", "Seq", "Alt"))
        if not lists:
            if not self.is_plain(name):
                raise ValueError(f"its {name} is not a list")
            items = [*self.values(name), *items]  # some programs write a lone item as plain text
            self.remove(name)
            lists = [self._new_property(name).appendChild(self._rdf(kind, self._own))]
        for text in items:
            item = self._append(lists[0], self._rdf("li", lists[0]), depth=4)
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
            item.appendChild(self._document.createTextNode(printable(text)))

    def keep_items(self, name: str, kept: Collection[str]) -> None:
        for item in self._inside(name, ("li",)):
            if not set(_texts(item)).intersection(kept):
                _detach(item)
        if not set(self.values(name)).intersection(kept):
            self.remove(name)

    def copy_from(self, other: "Packet") -> list[str]:
        """Take the properties that only the other packet has, and return their names."""
        names = [name for name in other._nodes if name not in self._nodes]
        for source in _elements(other._root):
            wanted = [node for node in _properties(source) if _name(node) not in self._nodes]
            if not wanted:
                continue
            description = self._new_description(_declared(source))
            for node in wanted:
                if node.nodeType == node.ATTRIBUTE_NODE:
                    description.setAttributeNS(node.namespaceURI, node.name, node.value)
                    copy = description.getAttributeNode(node.name)
                else:
                    copy = self._append(description, self._document.importNode(node, True), 3)
                self._nodes.setdefault(_name(copy), []).append(copy)
        return names

    def text(self) -> str:
        return "".join(f"{_markup(node)}\n" for node in self._document.childNodes)

    def _inside(self, name: str, kinds: Sequence[str]) -> list[Node]:
        nodes = [node for node in self._nodes.get(name, ()) if node.nodeType == node.ELEMENT_NODE]
        return [x for node in nodes for k in kinds for x in node.getElementsByTagNameNS(RDF, k)]

    def _rdf(self, name: str, parent: Node) -> Node:
        return self._document.createElementNS(RDF, f"{parent.prefix or ''}:{name}".lstrip(":"))

    def _new_property(self, name: str) -> Node:
        self._own = self._own or self._new_description({})
        prefix = name.partition(":")[0]
        self._own.setAttributeNS(_XMLNS, f"xmlns:{prefix}", _NAMESPACES[prefix])
        node = self._append(self._own, self._document.createElementNS(_NAMESPACES[prefix], name), 3)
        self._nodes[name] = [node]
        return node

    def _new_description(self, declarations: Mapping[str, str]) -> Node:
        description = self._document.createElementNS(RDF, "rdf:Description")
        description.setAttributeNS(RDF, "rdf:about", self._about)
        around = _declared(self._root)
        for attribute, namespace in {**declarations, "xmlns:rdf": RDF}.items():
            if around.get(attribute) != namespace:
                description.setAttributeNS(_XMLNS, attribute, namespace)
        return self._append(self._root, description, depth=2)

    def _append(self, parent: Node, node: Node, depth: int) -> Node:
        """On a line of its own, before the white space that leads to the parent's end tag."""
        if not _is_space(parent.lastChild):
            parent.appendChild(self._document.createTextNode("\n" + " " * (depth - 1)))
        end = parent.lastChild
        parent.insertBefore(self._document.createTextNode("\n" + " " * depth), end)
        return parent.insertBefore(node, end)


def _name(node: Node) -> str:
    prefix = PREFIXES.get(node.namespaceURI)
    return f"{prefix}:{node.localName}" if prefix else f"{{{node.namespaceURI}}}{node.localName}"


def _elements(parent: Node) -> list[Node]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]


def _attributes(element: Node) -> list[Node]:
    return list(element.attributes.values()) if element.hasAttributes() else []


def _properties(element: Node) -> list[Node]:
    nodes = [*_attributes(element), *_elements(element)]
    return [node for node in nodes if node.namespaceURI not in _SYNTAX]


def _holds_anything(description: Node) -> bool:
    return bool(_properties(description)) or not all(map(_is_space, description.childNodes))


def _texts(node: Node) -> Iterator[str]:
    if node.nodeType == node.ELEMENT_NODE:
        for attribute in _attributes(node):
            if attribute.namespaceURI not in _SYNTAX or attribute.localName == "resource":
                yield from _texts(attribute)
        for child in node.childNodes:
            yield from _texts(child)
    elif node.nodeType != node.COMMENT_NODE and (text := node.nodeValue.strip()):
        yield text


def _declared(node: Node) -> dict[str, str]:
    """The namespace declarations in force at an element."""
    if node.nodeType != node.ELEMENT_NODE:
        return {}
    own = {x.name: x.value or "" for x in _attributes(node) if x.namespaceURI == _XMLNS}
    return _declared(node.parentNode) | own


def _is_space(node: Node) -> bool:
    return node is not None and node.nodeType == node.TEXT_NODE and not node.data.strip()


def _detach(node: Node) -> None:
    if _is_space(node.previousSibling):
        node.parentNode.removeChild(node.previousSibling)
    node.parentNode.removeChild(node)


def _markup(node: Node) -> str:
    """Before Python 3.13, minidom's own writer loses the line breaks in attributes."""
    if node.nodeType == node.TEXT_NODE:
        return escape(node.data, {"\r": "&#13;"})
    if node.nodeType != node.ELEMENT_NODE:
        return node.toxml()
    attributes = [f"{x.name}={quoteattr(x.value or '')}" for x in _attributes(node)]
    start = " ".join([node.tagName, "\n    ".join(attributes)]).rstrip()
    inside = "".join(map(_markup, node.childNodes))
    return f"<{start}>{inside}</{node.tagName}>" if inside else f"<{start}/>"
