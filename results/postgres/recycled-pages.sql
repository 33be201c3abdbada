\set action random(1, 8)
\set gap random(0, 9) * 40
\if :action = 1
INSERT INTO words SELECT n, word_of(n) FROM generate_series(:gap + 1, :gap + 39) n;
\elif :action = 2
DELETE FROM words WHERE n % 40 <> 0;
VACUUM (INDEX_CLEANUP ON) words;
\else
SELECT find_words();
\endif
