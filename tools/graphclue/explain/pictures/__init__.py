"""Pictures of evidence: what to show and where (scenes), and how to draw it."""
