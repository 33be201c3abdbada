CREATE TABLE parts (n int) PARTITION BY HASH (n);
SELECT format('CREATE TABLE part_%s PARTITION OF parts FOR VALUES WITH (MODULUS 100, REMAINDER %s)', n, n)
FROM generate_series(0, 99) n \gexec
INSERT INTO parts SELECT generate_series(1, 1000);
