"""Rules whose names would be markup, if anything let them."""

from fox_envs import load_rules

ZOE = "<b>Zoë</b>"
OTHER = "[bold]A & B[/bold]"


def marked_up_rules():
    """With two suspects, both cards are face up from the start."""
    return load_rules("outfoxed-mini", suspects={ZOE: ["<i>hat"], OTHER: ["cane"]})
