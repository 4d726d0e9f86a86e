"""From the text of hits to integer arrays. Four terms hold here and in the engine:

- A *token* is one place in a hit: a word, or a break where punctuation ends a phrase.
- A *word* is a spelling, such as "Otters". Many tokens can be the same word.
- A *stem* is what the inflections of a word share, such as "otter". Arrays hold its *key*, a 64-bit hash.
- A *phrase* is a row of tokens without a break.
"""
