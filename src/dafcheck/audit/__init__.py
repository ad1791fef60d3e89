"""Does this lemma or method say what this English requirement says?"""
