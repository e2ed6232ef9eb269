"""The tables' speed-ups, as bars in an SVG file."""

from html import escape

from .table import Table

ROW, LABELS, BARS, MARGIN = 20, 330, 380, 60


def draw_panel(table: Table, top: int) -> list[str]:
    scale = BARS / max(1, *table.speedups.values())
    title = f"{table.title}: the peer's time over ours"
    parts = [f'<text x="10" y="{top}" font-weight="bold">{escape(title)}</text>']
    y = top
    for label, ratio in table.speedups.items():
        y += ROW
        parts += [
            f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABELS}" y="{y - 12}" width="{ratio * scale:.0f}" height="15" '
            'fill="#3b76af"/>',
            f'<text x="{LABELS + ratio * scale + 6:.0f}" y="{y}">'
            f"{ratio:.2f}&#215;</text>",
        ]
    parts.append(
        f'<path d="M{LABELS + scale:.0f} {top + 5}V{y + 6}" stroke="black" '
        'stroke-dasharray="3"/>'
    )
    return parts


def draw(tables: list[Table]) -> str:
    """One panel for each table, with its own scale and a dashed line at 1."""
    parts, top = [], ROW
    for table in tables:
        parts += draw_panel(table, top)
        top += ROW * (len(table.speedups) + 2)
    size = f'width="{LABELS + BARS + MARGIN}" height="{top - ROW}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
            'font-size="13">',
            f'<rect {size} fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
