"""Model-written text for test pages."""

BOATS = (
    "Our club has rowed on this river since the old mill closed. Beginners start in wide, steady boats and move to "
    "racing shells once they can turn and stop. Crews train on three evenings a week, and coaches follow in a launch. "
    "The boathouse holds forty hulls, a small gym and a kitchen where somebody always makes soup. Every autumn we race "
    "the neighbouring towns over a winding course of four miles. Children from twelve upward are welcome, provided "
    "that they can swim two lengths of the pool in their clothes."
)


def html(body=BOATS, title="Rowing club", head=""):
    return f"<!doctype html><html><head>{head}<title>{title}</title></head><body>{body}</body></html>"


_KEYWORDS = ["online casino", "casino slots", "best bonus", "sports betting", "free spins", "poker online", "roulette"]
SPAM = " ".join(f'<a href="http://link{n}.test/">{_KEYWORDS[n % 7]}</a>' for n in range(16))
_STYLES = [
    "display:none", "DISPLAY : None !important", "visibility:hidden", "position:absolute;left:-9999px", "top:-80em",
    "position:fixed; left: 5000px", "text-indent:-100%", "margin:0 0 0 -4000px", "height:0;overflow:hidden",
    "overflow: auto; width: 1px", "font-size:0", "font-size:1px", "font:0/0 a", "opacity:0", "opacity:.01",
    "filter:alpha(opacity=0)", "clip:rect(1px,1px,1px,1px)", "clip-path:inset(50%)", "transform:scale(0)",
    "transform:translateX(-9999px)", "color:transparent", "color:rgba(0,0,0,0)", "color:#fff;background-color:#fff",
    "position:absolute;z-index:-99",
]  # fmt: skip
HIDING = [
    *(f'<div style="{style}">SPAM</div>' for style in _STYLES),
    "<div hidden><div><h2>SPAM</h2></div></div>",
    "<span class='a sr-only'>SPAM</span>",
    "<p class=d-none>SPAM</p>",
    "<marquee height=1 width=1>SPAM</marquee>",
    "<marquee scrollamount=9000>SPAM</marquee>",
    "<style>/* a */ p{color:red} .q7,.other{display:none}</style><div class='box q7'>SPAM</div>",
    "<div id=q7>SPAM</div><style><!-- div#q7 { position: absolute; left: -5000px } --></style>",
    "<style>@media screen{body .q7>p{font-size:0}}</style><div class=q7><p>SPAM</div>",
    "<div id=q7>SPAM</div> <script>document.getElementById('q7').style.display = 'none'</script>",
    "<table><tr><td style='display:none'>SPAM<td></table>",
]
