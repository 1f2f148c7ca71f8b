"""What the archive of the web tests holds."""

SCANS = 10
PHOTOS = SCANS + 3
MARKUP_NAME = '=1+1 <img src=x onerror=alert(1)> "it\'s".jpg'
MARKUP_CAPTION = '=HYPERLINK("x") <script>alert(2)</script> &amp; <b>bold</b>'
