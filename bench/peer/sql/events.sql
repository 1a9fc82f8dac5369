-- A web service's event log: 10 million events for each unit of scale, over 90
-- days, with text keys, skew, NULLs, doubles and URLs. Every value is a function
-- of its row's number.

-- A number in [0, 1) for row i. Each salt, below 64, gives an independent one.
CREATE TEMP MACRO chance(i, salt) AS (hash(i * 64 + salt + 1) >> 11) / 9007199254740992;
CREATE TEMP MACRO evenly(i, salt, n) AS floor(n * chance(i, salt))::BIGINT;
-- A number below n, where k comes about as often as 1/(k+1).
CREATE TEMP MACRO zipf(i, salt, n) AS floor(pow(n + 1, chance(i, salt)))::BIGINT - 1;
-- A number below n, where a tenth of the numbers come in nearly half of the draws.
CREATE TEMP MACRO skewed(i, salt, n) AS floor(n * pow(chance(i, salt), 3))::BIGINT;
CREATE TEMP MACRO pick(i, salt, choices) AS choices[1 + zipf(i, salt, len(choices))];
CREATE TEMP MACRO nullable(i, salt, share, x) AS CASE WHEN chance(i, salt) >= share THEN x END;

CREATE TEMP MACRO word(i, salt) AS pick(i, salt, [
    'news', 'shop', 'video', 'sport', 'travel', 'music', 'search', 'games', 'recipes', 'weather', 'finance',
    'garden', 'books', 'jobs', 'cars', 'health', 'photo', 'checkout', 'science', 'maps', 'tickets', 'forum']);
CREATE TEMP MACRO user_key(u) AS printf('u-%016x', hash(u + 1));
CREATE TEMP MACRO campaign_key(c) AS printf('%s-%d-%04d', word(c, 1), 2023 + c % 3, c);
CREATE TEMP MACRO host_key(s) AS printf('%s%d.example.%s', word(s, 2), s, pick(s, 3, ['com', 'org', 'net']));
CREATE TEMP MACRO country_key(c) AS chr((65 + c * 7 % 26)::INT) || chr((65 + c // 26 * 3)::INT);
CREATE TEMP MACRO page_url(p) AS
    printf('https://%s/%s/%s-%x', host_key(zipf(p, 4, 20000)), word(p, 5), word(p, 6), hash(p + 1) >> 36);

CREATE TABLE sites AS
SELECT host_key(s) AS host,
       word(s, 7) AS category,
       chance(s, 8) AS quality
FROM range(20000) AS t(s)
ORDER BY hash(s + 1);

CREATE TABLE campaigns AS
SELECT campaign_key(c) AS campaign,
       pick(c, 9, ['search', 'social', 'email', 'display', 'affiliate', 'video', 'print']) AS channel,
       nullable(c, 10, 0.1, (100 + 50000 * pow(chance(c, 11), 4))::DECIMAL(12, 2)) AS budget
FROM range(5000) AS t(c)
ORDER BY hash(c + 1);

-- One in ten of the log's users has no row here.
CREATE TABLE users AS
SELECT user_key(u) AS user_id,
       pick(u, 12, ['free', 'trial', 'plus', 'team', 'enterprise']) AS tier,
       DATE '2019-01-01' + evenly(u, 13, 2192)::INT AS signed_up,
       nullable(u, 14, 0.3, (18 + skewed(u, 15, 60))::INT) AS age
FROM range({{scaled 1_000_000}}) AS t(u)
WHERE chance(u, 16) >= 0.1
ORDER BY chance(u, 17), u;

-- Events arrive up to five minutes late, and those of a session lie near each other.
CREATE TABLE events AS
SELECT i AS event_id,
       TIMESTAMP '2025-01-01' + to_microseconds((i * (90 * 86400e6 / {{scaled 10_000_000}}) + 300e6 * chance(i, 20))::BIGINT) AS happened_at,
       (hash(visit + 1) >> 1)::BIGINT AS session_id,
       nullable(visit, 21, 0.12, user_key(skewed(visit, 22, {{scaled 1_000_000}}))) AS user_id,
       nullable(visit, 23, 0.04, country_key(zipf(visit, 24, 200))) AS country,
       pick(visit, 25, ['phone', 'desktop', 'tablet', 'tv', 'bot']) AS device,
       nullable(visit, 26, 0.7, campaign_key(zipf(visit, 27, 5000))) AS campaign,
       pick(i, 28, ['view', 'scroll', 'click', 'search', 'play', 'share', 'cart', 'login', 'purchase', 'error']) AS event_type,
       host_key(zipf(page, 4, 20000)) AS host,
       page_url(page) || coalesce(nullable(i, 29, 0.85, '?utm_source=' || word(i, 30)), '') AS url,
       nullable(i, 31, 0.6, page_url(zipf(i, 32, {{scaled 3_000_000}}))) AS referrer,
       CASE WHEN chance(i, 33) < 0.9 THEN 200 ELSE pick(i, 34, [304, 404, 302, 500, 403, 503]) END AS status_code,
       nullable(i, 35, 0.03, 5 - 40 * ln(1 - chance(i, 36)) / (0.02 + chance(i, 37))) AS latency_ms,
       200 + skewed(i, 38, 2000000) AS bytes_sent,
       CASE WHEN event_type = 'purchase' THEN round(1 + 500 * pow(chance(i, 39), 4), 2) END AS revenue
FROM (
    SELECT i, (i + evenly(i, 18, 20000)) // 4 AS visit, skewed(i, 19, {{scaled 3_000_000}}) AS page
    FROM range({{scaled 10_000_000}}) AS t(i)
)
ORDER BY i;
