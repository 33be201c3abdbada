-- Wide keys make a tree of several levels from few rows. Every 40th word stays, and the others come and go.
CREATE TABLE words (n int, word text COLLATE "C");
ALTER TABLE words ALTER word SET STORAGE PLAIN;
CREATE INDEX ON words (word);
CREATE FUNCTION word_of(n int) RETURNS text IMMUTABLE LANGUAGE sql RETURN repeat('x', 1500) || to_char(n, 'FM0000');
INSERT INTO words SELECT n, word_of(n) FROM generate_series(0, 400, 40) n;
CREATE FUNCTION find_words() RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
  FOR i IN 0..43 LOOP
    IF (SELECT count(*) FROM words WHERE word = word_of(i % 11 * 40)) <> 1 THEN
      RAISE 'the index has lost word %', i % 11 * 40;
    END IF;
  END LOOP;
END $$;
