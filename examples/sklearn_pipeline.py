"""Cross-validate your own model on graph features. The data is synthetic."""

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import graphclue
from graphclue.io.payments import generate

transfers, fraudsters = generate(transfers=20_000).frames()
accounts = pd.concat([transfers.sender, transfers.receiver]).drop_duplicates()
is_fraud = accounts.isin(fraudsters.account)

# GraphFeatures takes node ids, and reads only the labels of the fold that it is fitted on.
model = make_pipeline(graphclue.GraphFeatures(graphclue.load(transfers)), StandardScaler(), LogisticRegression(C=0.05))
folds = StratifiedKFold(5, shuffle=True, random_state=0)
scores = cross_val_score(model, accounts, is_fraud, cv=folds, scoring="roc_auc")
print(f"AUROC {scores.mean():.3f}")
