function Twice(n: int): int { 2 * n }

lemma {:only} Chosen() ensures Twice(1) == 2 {}

lemma Skipped() ensures Twice(1) == 3 {}
