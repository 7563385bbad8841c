// The tables of the SQL benchmark, as DuckDB's statements. Every value comes from a hash of its row.

const draw = (salt, count) => `(hash(i, ${salt}) % ${count})::INTEGER`
/** Small numbers come far more often than large ones. */
const skewed = (salt, count, power = 4) => `floor(pow(${draw(salt, 1_000_000)} / 1e6, ${power}) * ${count})::INTEGER`
const pick = (number, words) => `string_split('${words}', ' ')[1 + (${number}) % ${words.split(' ').length}]`
const wideKey = (number) => `(hash(${number}) >> 1)::BIGINT`
const money = (cents) => `((${cents}) * 0.01)::DECIMAL(15, 2)`

const WORDS =
  'garden lamp travel cheap river winter recipe guitar school ticket weather phone repair forest coffee city music'
const COLOURS = 'green ivory red navy plum rose tan olive lime steel amber coral'
const phrase = (number) => [1, 17, 289].map((by) => pick(`${number} // ${by}`, WORDS)).join(" || ' ' || ")
const address = (number, sites) =>
  `'https://' || if(${number} % 3 = 0, 'www.', '') || ${pick(`${number} % ${sites}`, WORDS)} || (${number} % ${sites}) || '.example.org/' ||
  ${pick(`${number} // 7`, WORDS)} || '/' || ${pick(`${number} // 131`, WORDS)} || '?item=' || ${number} || '&ref=' || left(md5(${number}::TEXT), 12)`
const fillers = Array.from({ length: 84 }, (_, at) =>
  at % 6 === 0
    ? `${pick(skewed(100 + at, 17), WORDS)} AS label_${at}`
    : `${skewed(100 + at, 4 ** (1 + (at % 5)))}::SMALLINT AS count_${at}`,
)

export const TABLES = {
  views: `SELECT ${wideKey('i')} AS view_id, ${wideKey(skewed(1, 400_000, 3))} AS visitor, (hash(${skewed(1, 400_000, 3)}) >> 33)::INTEGER AS ip,
      TIMESTAMP '2024-07-01' + to_seconds(i * 2 + ${draw(2, 600)}) AS seen, DATE '2024-07-01' + (i // 43200)::INTEGER AS day,
      ${skewed(3, 200)} AS site, ${skewed(4, 3000)} AS region, ${address('page', 900)} AS url,
      if(${draw(5, 5)} = 0, '', ${address('origin', 4000)}) AS referrer, ${phrase('page')} || ' - page ' || page // 4 AS title,
      if(${draw(6, 8)} = 0, ${phrase('sought')} || ' ' || sought // 4913, '') AS search,
      if(${draw(7, 16)} = 0, 'model ' || ${skewed(8, 150)}, '') AS device, if(${draw(9, 50)} = 0, 1 + ${skewed(10, 18)}, 0)::SMALLINT AS campaign,
      (800 + 40 * ${skewed(11, 50, 2)})::SMALLINT AS width, (${draw(12, 9)} = 0)::SMALLINT AS is_reload, ${skewed(13, 30)}::SMALLINT AS engine,
      ${fillers}
    FROM (SELECT range AS i, ${skewed(20, 700_000, 3)} AS page, ${skewed(21, 600_000, 3)} AS origin, ${skewed(22, 90_000, 2)} AS sought FROM range(1000000))`,
  readings: `SELECT i AS id, ${draw(30, 1000)} AS sensor, if(${draw(31, 10)} = 0, NULL, ${draw(32, 100_000)} / 7) AS level, ${draw(33, 1000)} / 10 AS load,
    TIMESTAMP '2020-01-01' + to_seconds(${draw(34, 100_000_000)}) AS taken, ${pick(draw(35, 3), 'red green blue')} AS colour,
    'user_' || ${draw(36, 200_000)} || '@' || ${pick(draw(37, 3), 'example.org bücher.example 例え.example')} AS email FROM range(1000000) t (i)`,
  zones: `SELECT i::INTEGER AS zone_id, ${pick('i', 'north south east west centre')} AS zone FROM range(5) t (i)`,
  lands: "SELECT i::INTEGER AS land_id, 'land ' || i AS land, (i % 5)::INTEGER AS zone_id FROM range(25) t (i)",
  makers: `SELECT i AS maker_id, 'maker ' || i AS maker, ${draw(1, 25)} AS land_id FROM range(1000) t (i)`,
  buyers: `SELECT i AS buyer_id, 'buyer ' || i AS buyer, ${draw(2, 25)} AS land_id, ${pick(draw(3, 5), 'home office trade school public')} AS segment,
    ${money(`${draw(4, 1_100_000)} - 100000`)} AS balance FROM range(15000) t (i)`,
  goods: `SELECT i AS good_id, ${[5, 6, 7].map((salt) => pick(draw(salt, 12), COLOURS)).join(" || ' ' || ")} AS name, 'brand ' || ${draw(8, 25)} AS brand,
    ${pick(draw(9, 6), 'promo basic large small plain fine')} || ' ' || ${pick(draw(10, 5), 'tin brass steel oak glass')} AS kind, 1 + ${draw(11, 50)} AS size FROM range(20000) t (i)`,
  offers: `SELECT i // 4 AS good_id, (i // 4 + i % 4 * 250) % 1000 AS maker_id, ${draw(12, 10_000)} AS stock, ${money(draw(13, 100_000))} AS cost FROM range(80000) t (i)`,
  orders: `SELECT i * 4 AS order_id, ${draw(14, 10_000)}::BIGINT * 3 // 2 AS buyer_id, DATE '2018-01-01' + ${draw(15, 2400)} AS placed,
    ${pick(draw(16, 5), 'urgent high middle low none')} AS priority, ${money(draw(17, 50_000_000))} AS total, ${phrase(draw(18, 4913))} || ' ' || i AS remark FROM range(150000) t (i)`,
  lines: `SELECT i // 4 * 4 AS order_id, good AS good_id, (good + ${draw(19, 4)} * 250) % 1000 AS maker_id, ${money(`100 + 100 * ${draw(20, 50)}`)} AS quantity,
      ${money(`90000 + ${draw(21, 10_000_000)}`)} AS price, ${money(draw(22, 11))} AS discount, ${money(draw(23, 9))} AS tax,
      ${pick(draw(24, 3), 'kept returned lost')} AS fate, ${pick(draw(25, 7), 'air rail ship truck mail bike pickup')} AS mode,
      placed + 1 + ${draw(26, 120)} AS shipped, placed + 30 + ${draw(27, 60)} AS promised, shipped + 1 + ${draw(28, 30)} AS received
    FROM (SELECT range AS i, ${draw(29, 20_000)}::BIGINT AS good, DATE '2018-01-01' + (hash(i // 4, 15) % 2400)::INTEGER AS placed FROM range(600000))`,
}
