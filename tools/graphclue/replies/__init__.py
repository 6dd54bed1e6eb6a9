"""What every reply has in common: its base model, paging and Markdown form."""
