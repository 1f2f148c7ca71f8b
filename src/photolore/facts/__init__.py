"""Evidence to facts: the label model, albums and the precedence of sources."""
