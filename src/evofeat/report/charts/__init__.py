"""The geometry of each chart; ``templates/charts.html`` draws it.

Positions are percentages of the plotting area. A chart can therefore stretch to any screen while
its text and marks keep their size, which a plotting library's fixed-size picture cannot.
"""
