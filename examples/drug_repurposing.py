"""Which drugs might treat epilepsy, and through what biology? Load "hetionet" for the real graph."""

import graphclue

biology = graphclue.load("drugs")

candidates = biology.predict_links(node="epilepsy", relation="treats", limit=3)
print(candidates.markdown())

best = candidates.table.iloc[0]
print(biology.explain_link(best["source"], best["target"], limit=3).markdown())

# The same kind of evidence, asked for in words, with the Cypher that reproduces it.
answer = biology.query_metapath(question="Which drugs bind genes associated with epilepsy?", limit=5)
print(answer.markdown())
