"""The known answers, and the facts about the host that gives them."""
