CREATE TABLE t AS SELECT
    i % 3 = 0 AS bool, (i - 128)::TINYINT AS i8, (n * 250 - 32000)::SMALLINT AS i16, (n * 16000000 - 2000000000)::INT AS i32,
    (n - 128) * 70000000000000000 AS i64, i::UTINYINT AS u8, (n * 257)::USMALLINT AS u16, (n * 16843009)::UINTEGER AS u32,
    n::UBIGINT * 72340172838076673 AS u64, (n / 8 - 9)::FLOAT AS f32,
    CASE i WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN '-inf'::DOUBLE ELSE n / 7 END AS f64,
    (n * 0.37 - 50)::DECIMAL(4, 2) AS d4, (n * -1234567.891)::DECIMAL(18, 3) AS d18, (n - 99.5)::DECIMAL(38, 4) AS d38_small,
    ((n - 100)::HUGEINT * 123456789012345678901234567890123)::DECIMAL(38, 0) AS d38,
    DATE '1969-10-01' + n::INT AS date, TIME '00:00:00' + to_microseconds(n * 333333333) AS time,
    make_timestamp((n - 100) * 1234567891000)::TIMESTAMP_MS AS ms, make_timestamp((n - 100) * 1234567891011) AS us,
    make_timestamp_ns(n * 1234567891011000 + 7) AS ns, md5(n::VARCHAR)::UUID AS uuid,
    'größe ' || n AS text, 'word ' || n % 4 AS word, unhex(md5(n::VARCHAR)[:2 * (i % 5)]) AS bytes,
    n % 3 AS few, NULL::VARCHAR AS nothing, [i] AS list, INTERVAL 1 DAY AS span
FROM (SELECT i, CASE WHEN i % 11 <> 5 THEN i END AS n FROM range(256) r(i));
COPY t TO 'types_v1_brotli.parquet' (COMPRESSION brotli);
COPY t TO 'types_v2_zstd.parquet' (COMPRESSION zstd, PARQUET_VERSION v2);
