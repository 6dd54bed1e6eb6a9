"""Models over features: suspects, link prediction and their evaluation."""
