"""Numbers and labels as the charts write them."""
MIN_SHARE = 0.0005  # A smaller share would be written as 0.0%, and is not drawn.


def compact(number: float) -> str:
    """Three significant digits: 1.32M, 44.3k, 0.025."""
    rounded = float(f"{number:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    """Cuts out the middle, because names in one chart tend to differ at either end."""
    return text if len(text) <= length else f"{text[:length // 2]}…{text[-((length - 1) // 2):]}"
