-- TPC-H with each table's rows shuffled and every key scattered over 42 bits,
-- so that neither order nor density helps.

ATTACH ':memory:' AS dense;
CALL dbgen(sf = {{scale}}, catalog = 'dense');

-- Adding, multiplying by an odd number and folding the high half into the low
-- one are each one-to-one on 42 bits, so keys stay distinct and joins keep their rows.
CREATE TEMP MACRO stir(x, odd) AS ((x + 1) * odd) & ((1::BIGINT << 42) - 1);
CREATE TEMP MACRO fold(x) AS xor(x, x >> 21);
CREATE TEMP MACRO sparse(k) AS stir(fold(stir(fold(stir(k::BIGINT, 1779033)), 1359893)), 1541459);

CREATE TABLE region AS
SELECT * REPLACE (sparse(r_regionkey) AS r_regionkey)
FROM dense.region ORDER BY hash(rowid + 1);

CREATE TABLE nation AS
SELECT * REPLACE (sparse(n_nationkey) AS n_nationkey, sparse(n_regionkey) AS n_regionkey)
FROM dense.nation ORDER BY hash(rowid + 1);

CREATE TABLE supplier AS
SELECT * REPLACE (sparse(s_suppkey) AS s_suppkey, sparse(s_nationkey) AS s_nationkey)
FROM dense.supplier ORDER BY hash(rowid + 1);

CREATE TABLE customer AS
SELECT * REPLACE (sparse(c_custkey) AS c_custkey, sparse(c_nationkey) AS c_nationkey)
FROM dense.customer ORDER BY hash(rowid + 1);

CREATE TABLE part AS
SELECT * REPLACE (sparse(p_partkey) AS p_partkey)
FROM dense.part ORDER BY hash(rowid + 1);

CREATE TABLE partsupp AS
SELECT * REPLACE (sparse(ps_partkey) AS ps_partkey, sparse(ps_suppkey) AS ps_suppkey)
FROM dense.partsupp ORDER BY hash(rowid + 1);

CREATE TABLE orders AS
SELECT * REPLACE (sparse(o_orderkey) AS o_orderkey, sparse(o_custkey) AS o_custkey)
FROM dense.orders ORDER BY hash(rowid + 1);

CREATE TABLE lineitem AS
SELECT * REPLACE (sparse(l_orderkey) AS l_orderkey, sparse(l_partkey) AS l_partkey, sparse(l_suppkey) AS l_suppkey)
FROM dense.lineitem ORDER BY hash(rowid + 1);

DETACH dense;
