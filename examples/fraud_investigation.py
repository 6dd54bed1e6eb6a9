"""Who is next, and why? From a bank's two files to a verdict, on synthetic payments."""

import graphclue
from graphclue.io.payments import generate

transfers, known_fraudsters = generate().frames()  # Stand-ins for your own exports.
bank = graphclue.load(transfers, labels=known_fraudsters)

suspects = bank.find_suspects(limit=3)
print(suspects.markdown())

first = suspects.rows[0].id
print(bank.find_rings(node=first, limit=2).markdown())
print(bank.list_edges(first, limit=5).markdown())

# A verdict changes the next ranking.
bank.label_nodes(fraud=[first])
print(bank.find_suspects(limit=1).summary)
