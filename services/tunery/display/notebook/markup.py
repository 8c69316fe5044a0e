"""Elements whose strings are always text, so that nothing that a user wrote can become markup."""

from xml.etree.ElementTree import Element, tostring


def element(tag: str, *children: Element | str | None, **attributes: object) -> Element:
    """An underscore in an attribute's name is a hyphen. Empty children are left out."""
    made = Element(tag, {name.replace("_", "-"): _legal(str(value)) for name, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            made.append(child)
        elif child and len(made):
            made[-1].tail = (made[-1].tail or "") + _legal(child)
        elif child:
            made.text = (made.text or "") + _legal(child)
    return made


def _legal(text: str) -> str:
    """XML cannot hold control codes, and UTF-8 cannot hold lone surrogates."""
    return "".join(each if each.isprintable() or each in "\n\t" else "?" for each in text)


def output(*children: Element | None) -> str:
    """The classes keep Jupyter from typesetting what stands between two dollar signs."""
    root = element("div", *children)
    root.set("class", "tex2jax_ignore mathjax_ignore")
    return tostring(root, encoding="unicode", method="html")
