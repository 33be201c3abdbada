"""Draws the charts and the HTML page of `contend report`, which computes everything that they show."""
