from types import SimpleNamespace

T = SimpleNamespace(p0=0.06, p1=0.3, r0=0.4, r1=6, term_price=0.0, luck=1.5, condense=1)
