"""Link prediction on a typed graph, from the metapaths between the two ends."""
