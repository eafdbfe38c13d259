"""Results as Markdown, ready for the docs."""


def print_table(title, header, rows):
    rule = ["---"] + ["--:"] * (len(header) - 1)
    print(f"\n{title}\n")
    for row in [header, rule, *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
