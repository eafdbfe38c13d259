"""Tables that put each measured figure beside the published one."""


def table(title, header, rows):
    rule = ["---"] + ["--:"] * (len(header) - 1)
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, rule, *rows]]
    return "\n".join([f"### {title}", "", *lines, ""])


def figure(value, digits=3):
    """A share as the studies print it, without the leading zero."""
    return f"{value:.{digits}f}".replace("0.", ".", 1) if abs(value) < 1 else f"{value:.{digits}f}"


def beside(measured, published, digits=3):
    return f"{figure(measured, digits)} [{figure(published, digits)}]"


def p_value(p):
    return "<.001" if p < 0.001 else figure(p)


def column_numbers(columns):
    """The studies count columns from 1."""
    return ", ".join(str(column + 1) for column in columns)
