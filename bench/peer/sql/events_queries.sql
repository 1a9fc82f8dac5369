-- Queries on the tables of events.sql. Counts of groups are at scale 1.

-- query: by_type
-- Ten groups, over doubles with NULLs.
SELECT event_type, count(*) AS n, count(user_id) AS known, avg(latency_ms) AS mean_latency,
       max(latency_ms) AS worst_latency, sum(bytes_sent) AS sent, sum(revenue) AS income
FROM events
GROUP BY event_type
ORDER BY n DESC;

-- query: daily_errors
SELECT date_trunc('day', happened_at) AS on_day, device, count(*) AS n,
       sum(CASE WHEN status_code >= 500 THEN 1 ELSE 0 END) AS failures
FROM events
WHERE device <> 'bot'
GROUP BY date_trunc('day', happened_at), device
ORDER BY on_day, device;

-- query: slow_hosts
-- 20,000 skewed groups.
SELECT host, count(*) AS n, avg(latency_ms) AS mean_latency, avg(length(url)) AS mean_length
FROM events
WHERE status_code = 200
GROUP BY host
HAVING count(*) >= 20
ORDER BY mean_latency DESC
LIMIT 25;

-- query: top_users
-- Most of a million groups on a text key, of which NULL is the largest.
SELECT user_id, count(*) AS n, sum(bytes_sent) AS sent, max(happened_at) AS last_seen
FROM events
GROUP BY user_id
ORDER BY n DESC
LIMIT 20;

-- query: top_urls
-- Millions of groups on long strings.
SELECT url, count(*) AS n
FROM events
GROUP BY url
ORDER BY n DESC
LIMIT 20;

-- query: session_lengths
-- Millions of groups on a random 63-bit key.
SELECT steps, count(*) AS visits, avg(waited) AS mean_wait
FROM (
    SELECT session_id, count(*) AS steps, sum(latency_ms) AS waited
    FROM events
    GROUP BY session_id
) AS s
GROUP BY steps
ORDER BY steps;

-- query: uniques
SELECT count(DISTINCT user_id) AS people, count(DISTINCT session_id) AS visits, count(DISTINCT host) AS hosts
FROM events;

-- query: country_uniques
SELECT country, count(DISTINCT user_id) AS people, count(*) AS n
FROM events
GROUP BY country
ORDER BY country;

-- query: url_search
SELECT count(*) AS n, count(referrer) AS referred, sum(revenue) AS income
FROM events
WHERE url LIKE '%checkout%';

-- query: referrals
SELECT substring(referrer, 9, 12) AS origin, count(*) AS n, min(url) AS first_url
FROM events
WHERE referrer LIKE 'https://%.org/%' AND url NOT LIKE '%?utm%'
GROUP BY substring(referrer, 9, 12)
ORDER BY n DESC, origin
LIMIT 50;

-- query: slowest
-- The top rows by a double, with wide columns.
SELECT event_id, happened_at, user_id, url, referrer, latency_ms
FROM events
WHERE event_type IN ('view', 'click', 'search')
ORDER BY latency_ms DESC
LIMIT 100;

-- query: tiers
-- A text join to most of a million users.
SELECT tier, year(signed_up) AS cohort, count(*) AS n, avg(age) AS mean_age, sum(revenue) AS income
FROM events
JOIN users ON events.user_id = users.user_id
GROUP BY tier, year(signed_up)
ORDER BY tier, cohort;

-- query: channels
-- Two text joins on skewed keys, of which one is mostly NULL.
SELECT category, coalesce(channel, 'none') AS via, count(*) AS n, sum(revenue * quality) AS weighted_income
FROM events
JOIN sites ON events.host = sites.host
LEFT JOIN campaigns ON events.campaign = campaigns.campaign
WHERE quality > 0.25
GROUP BY category, coalesce(channel, 'none');

-- query: lapsed_users
-- An anti join on text.
SELECT tier, count(*) AS lapsed, min(signed_up) AS earliest
FROM users
WHERE NOT EXISTS (
    SELECT *
    FROM events
    WHERE events.user_id = users.user_id AND happened_at >= DATE '2025-03-01')
GROUP BY tier
ORDER BY tier;

-- query: funnel
-- A self join on the session, with a condition beside the key.
SELECT earlier.device AS on_device, count(DISTINCT earlier.session_id) AS converted, max(later.revenue) AS largest
FROM events AS earlier
JOIN events AS later ON earlier.session_id = later.session_id AND earlier.happened_at < later.happened_at
WHERE earlier.event_type = 'click' AND later.event_type = 'purchase'
GROUP BY earlier.device
ORDER BY on_device;
