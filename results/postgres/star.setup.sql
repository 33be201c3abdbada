-- The published runs have 10 million facts. They fit in memory, as these do.
SELECT format('CREATE TABLE dimension_%s AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 10000) n', d),
       format('ALTER TABLE dimension_%s ADD PRIMARY KEY (id)', d)
FROM generate_series(1, 10) d \gexec
SELECT format('CREATE TABLE facts AS SELECT n AS id, %s FROM generate_series(1, 200000) n',
              string_agg(format('1 + (hashint4(n + %s * 200000) & 2147483647) %% 10000 AS key_%s', d, d), ', '))
FROM generate_series(1, 10) d \gexec
ALTER TABLE facts ADD PRIMARY KEY (id);
SELECT format('CREATE INDEX ON facts (key_%s)', d) FROM generate_series(1, 10) d \gexec
