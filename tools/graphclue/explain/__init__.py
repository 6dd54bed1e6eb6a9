"""Values into sentences, evidence and pictures."""
