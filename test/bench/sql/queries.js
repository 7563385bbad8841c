// The statements of the SQL benchmark, by set and name. Each has one right answer: ties are broken, and floats rounded.

const top = (keys, measures = '', where = 'true') =>
  `SELECT ${keys}, count(*) AS n${measures && `, ${measures}`} FROM views WHERE ${where} GROUP BY ALL ORDER BY n DESC, ${keys.replace(/.* AS /, '')} LIMIT 10`
const over = (call, window) =>
  `SELECT round(avg(r), 3) AS a FROM (SELECT ${call}${window ? ` OVER (${window})` : ''} AS r FROM readings)`
const REVENUE = 'sum(price * (1 - discount))'
const within = (column, first, days) => `${column} >= DATE '${first}' AND ${column} < DATE '${first}' + ${days}`

export const QUERIES = {
  'web analytics': {
    'a filtered count': 'SELECT count(*) AS n FROM views WHERE campaign <> 0',
    'sums and averages':
      'SELECT sum(campaign) AS a, count(*) AS n, round(avg(width), 4) AS b, min(day) AS c, max(day) AS d FROM views',
    'thirty sums': `SELECT ${Array.from({ length: 30 }, (_, at) => `sum(width + ${at}) AS s${at}`)} FROM views`,
    'distinct visitors': 'SELECT count(DISTINCT visitor) AS n FROM views',
    'distinct searches': 'SELECT count(DISTINCT search) AS n FROM views',
    'by campaign': top('campaign', '', 'campaign <> 0'),
    'visitors by region': top('region', 'sum(campaign) AS c, count(DISTINCT visitor) AS v'),
    'visitors by device': top('device', 'count(DISTINCT visitor) AS v', "device <> ''"),
    'top searches': top('engine, search', '', "search <> ''"),
    'top visitors': top('visitor'),
    'visitors and searches': top('visitor, search'),
    'visitors by minute':
      'SELECT visitor, minute(seen) AS m, search, count(*) AS n FROM views GROUP BY ALL ORDER BY n DESC, 1, 2, 3 LIMIT 10',
    'a million groups': top('view_id, ip', 'sum(is_reload) AS r, round(avg(width), 4) AS w'),
    'top addresses': top('url'),
    'computed keys':
      'SELECT ip, ip - 1 AS a, ip - 2 AS b, count(*) AS n FROM views GROUP BY ALL ORDER BY n DESC, ip LIMIT 10',
    'one visitor': 'SELECT count(*) AS n FROM views WHERE visitor = 435090932899640449',
    LIKE: "SELECT count(*) AS n FROM views WHERE url LIKE '%guitar/coffee%'",
    'LIKE and groups': top(
      'search',
      'min(url) AS u, min(title) AS t',
      "title LIKE '%river%' AND url NOT LIKE '%.lamp%' AND search <> ''",
    ),
    'whole rows by time': "SELECT * FROM views WHERE url LIKE '%guitar/coffee%' ORDER BY seen, view_id LIMIT 10",
    'first searches': "SELECT search FROM views WHERE search <> '' ORDER BY search LIMIT 10",
    'lengths by site': top('site', 'round(avg(length(url)), 4) AS l', "url <> ''"),
    'a regular expression': top(
      "regexp_replace(referrer, '^https?://(?:www\\.)?([^/]+)/.*$', '\\1') AS host",
      'min(referrer) AS r',
      "referrer <> ''",
    ),
    "one site's titles": top('title', '', `site = 0 AND ${within('day', '2024-07-05', 10)} AND is_reload = 0`),
    CASE: `SELECT engine, CASE WHEN engine = 0 AND campaign = 0 THEN referrer ELSE '' END AS source, url, count(*) AS n FROM views
      WHERE site = 0 AND is_reload = 0 GROUP BY ALL ORDER BY n DESC, 1, 2, 3 LIMIT 10 OFFSET 1000`,
    'by minute':
      "SELECT date_trunc('minute', seen) AS m, count(*) AS n FROM views WHERE site < 3 GROUP BY 1 ORDER BY 1 LIMIT 10 OFFSET 1000",
  },
  'star schema': {
    'a summary': `SELECT fate, mode, sum(quantity) AS q, ${REVENUE} AS net, sum(price * (1 - discount) * (1 + tax)) AS gross,
      round(avg(price), 3) AS p, count(*) AS n FROM lines WHERE shipped <= DATE '2024-09-01' GROUP BY ALL ORDER BY ALL`,
    'a filtered sum': `SELECT sum(price * discount) AS s FROM lines WHERE ${within('shipped', '2020-01-01', 366)} AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24`,
    'open orders': `SELECT order_id, placed, ${REVENUE} AS r FROM buyers JOIN orders USING (buyer_id) JOIN lines USING (order_id)
      WHERE segment = 'trade' AND placed < DATE '2021-03-15' AND shipped > DATE '2021-03-15' GROUP BY ALL ORDER BY r DESC, 1 LIMIT 10`,
    'late orders': `SELECT priority, count(*) AS n FROM orders WHERE ${within('placed', '2019-07-01', 92)}
      AND order_id IN (SELECT order_id FROM lines WHERE promised < received) GROUP BY 1`,
    'local trade': `SELECT land, ${REVENUE} AS r FROM buyers b, orders o, lines l, makers m, lands n, zones z
      WHERE b.buyer_id = o.buyer_id AND l.order_id = o.order_id AND l.maker_id = m.maker_id AND b.land_id = m.land_id
      AND m.land_id = n.land_id AND n.zone_id = z.zone_id AND zone = 'east' AND ${within('placed', '2020-01-01', 366)} GROUP BY 1`,
    'two lands': `SELECT a.land AS seller, c.land AS buyer_land, year(shipped) AS y, ${REVENUE} AS r FROM makers m, lines l, orders o, buyers b, lands a, lands c
      WHERE m.maker_id = l.maker_id AND o.order_id = l.order_id AND b.buyer_id = o.buyer_id AND m.land_id = a.land_id AND b.land_id = c.land_id
      AND ((a.land = 'land 6' AND c.land = 'land 7') OR (a.land = 'land 7' AND c.land = 'land 6')) AND ${within('shipped', '2021-01-01', 730)} GROUP BY ALL`,
    'a market share': `SELECT year(placed) AS y, round(sum(CASE WHEN s.land = 'land 2' THEN price * (1 - discount) ELSE 0 END) / ${REVENUE}, 5) AS share
      FROM goods g, makers m, lines l, orders o, buyers b, lands n, lands s, zones z
      WHERE g.good_id = l.good_id AND m.maker_id = l.maker_id AND l.order_id = o.order_id AND o.buyer_id = b.buyer_id AND b.land_id = n.land_id
      AND n.zone_id = z.zone_id AND zone = 'west' AND m.land_id = s.land_id AND ${within('placed', '2021-01-01', 730)} AND kind = 'fine steel' GROUP BY 1`,
    profit: `SELECT land, year(placed) AS y, sum(price * (1 - discount) - cost * quantity) AS p FROM lines JOIN goods USING (good_id)
      JOIN offers USING (good_id, maker_id) JOIN makers USING (maker_id) JOIN orders USING (order_id) JOIN lands USING (land_id) WHERE name LIKE '%green%' GROUP BY ALL`,
    returns: `SELECT buyer_id, buyer, balance, land, ${REVENUE} AS r FROM buyers JOIN orders USING (buyer_id) JOIN lines USING (order_id) JOIN lands USING (land_id)
      WHERE ${within('placed', '2019-10-01', 92)} AND fate = 'returned' GROUP BY ALL ORDER BY r DESC, 1 LIMIT 20`,
    'modes of shipping': `SELECT mode, sum(CASE WHEN priority IN ('urgent', 'high') THEN 1 ELSE 0 END) AS pressing, count(*) AS n FROM orders JOIN lines USING (order_id)
      WHERE mode IN ('mail', 'ship') AND promised < received AND shipped < promised AND ${within('received', '2020-01-01', 366)} GROUP BY 1`,
    'orders for each buyer': `SELECT n, count(*) AS buyers FROM (SELECT b.buyer_id, count(order_id) AS n FROM buyers b
      LEFT JOIN orders o ON b.buyer_id = o.buyer_id AND remark NOT LIKE '%cheap%repair%' GROUP BY 1) GROUP BY 1`,
    promotions: `SELECT round(100 * sum(CASE WHEN kind LIKE 'promo%' THEN price * (1 - discount) ELSE 0 END) / ${REVENUE}, 4) AS share
      FROM lines JOIN goods USING (good_id) WHERE ${within('shipped', '2021-09-01', 30)}`,
    'the best maker': `WITH sales AS (SELECT maker_id, ${REVENUE} AS r FROM lines WHERE ${within('shipped', '2022-01-01', 90)} GROUP BY 1)
      SELECT maker, r FROM makers JOIN sales USING (maker_id) WHERE r = (SELECT max(r) FROM sales)`,
    'makers for each kind': `SELECT brand, kind, size, count(DISTINCT maker_id) AS n FROM offers JOIN goods USING (good_id) WHERE brand <> 'brand 4'
      AND kind NOT LIKE 'small%' AND size IN (3, 9, 14, 19, 23, 36, 45, 49) AND maker_id NOT IN (SELECT maker_id FROM makers WHERE maker LIKE '%77%') GROUP BY ALL`,
    'large orders': `SELECT buyer, order_id, placed, total, sum(quantity) AS q FROM buyers JOIN orders USING (buyer_id) JOIN lines USING (order_id)
      WHERE order_id IN (SELECT order_id FROM lines GROUP BY 1 HAVING sum(quantity) > 190) GROUP BY ALL ORDER BY total DESC, order_id LIMIT 100`,
    'either offer': `SELECT ${REVENUE} AS r FROM lines l, goods g WHERE (l.good_id = g.good_id AND brand = 'brand 12' AND quantity <= 11 AND size <= 5 AND mode IN ('air', 'bike'))
      OR (l.good_id = g.good_id AND brand = 'brand 23' AND quantity BETWEEN 10 AND 20 AND size <= 10 AND mode IN ('air', 'bike'))`,
    'a whole join': `SELECT segment, year(placed) AS y, ${REVENUE} AS r FROM lines JOIN orders USING (order_id) JOIN buyers USING (buyer_id) GROUP BY ALL`,
    'a window': `SELECT count(*) AS n, sum(running) AS s FROM (SELECT sum(total) OVER w AS running, row_number() OVER w AS place FROM orders
      WINDOW w AS (PARTITION BY buyer_id ORDER BY placed, order_id)) WHERE place <= 3`,
  },
  'functions and windows': {
    deviations:
      'SELECT colour, round(avg(level), 4) AS a, round(stddev(level), 4) AS s, count(level) AS n FROM readings GROUP BY 1',
    'a correlation': 'SELECT round(corr(level, load), 8) AS r FROM readings',
    quantiles:
      'SELECT colour, round(median(level), 4) AS m, round(quantile_cont(level, 0.9), 4) AS q FROM readings GROUP BY 1',
    'hours of the week': 'SELECT hour(taken) AS h, dayofweek(taken) AS d, count(*) AS n FROM readings GROUP BY ALL',
    'named months': "SELECT strftime(taken, '%Y-%m') AS m, count(*) AS n FROM readings GROUP BY 1",
    'a month later': "SELECT count(*) AS n FROM readings WHERE taken + INTERVAL 1 MONTH > TIMESTAMP '2022-01-01'",
    domains: "SELECT split_part(email, '@', 2) AS d, count(*) AS n FROM readings GROUP BY 1",
    'lower case': "SELECT count(*) AS n FROM readings WHERE lower(email) LIKE '%77@b%'",
    'filled gaps': 'SELECT round(avg(coalesce(level, load)), 4) AS a, max(least(level, load)) AS b FROM readings',
    ranks: over('rank()', 'PARTITION BY sensor ORDER BY level'),
    changes: over('abs(level - lag(level) OVER (ORDER BY id))'),
    'running sums': over('sum(level)', 'PARTITION BY sensor ORDER BY id'),
    'a moving average': over('avg(level)', 'ORDER BY id ROWS 6 PRECEDING'),
    'a moving maximum': over('max(level)', 'ORDER BY id ROWS 100 PRECEDING'),
  },
}
