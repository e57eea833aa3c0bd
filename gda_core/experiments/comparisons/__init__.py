"""Methods beside their controls on the same folds, and the tables of the GMM-GDA paper."""
