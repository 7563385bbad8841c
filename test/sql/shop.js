// The tables that the statements of queries.sql and more-queries.sql read. Their values come from hashes of the row.

const pick = (salt, items) => `[${items}][1 + (hash(i, ${salt}) % ${items.length})::INTEGER]`
const draw = (salt, count) => `(hash(i, ${salt}) % ${count})::INTEGER`
const orNull = (salt, percent, value) => `CASE WHEN ${draw(salt, 100)} >= ${percent} THEN ${value} END`
const quoted = (texts) => texts.split('|').map((text) => `'${text.replaceAll("'", "''")}'`)

const NOTES = quoted(
  "| padded |Gift wrap|gift WRAP|50% off_today|Größe XL|naïve café|日本語のメモ|ok 👍 thanks|a,b,,c|it's",
)
const PLACED = `TIMESTAMP '2023-01-01' + to_microseconds(i * 10_500_000_000 + ${draw(1, 1_000_000_000)})`

export async function addShop(oracle, orders = 6000) {
  await oracle.addTable(
    'orders',
    `SELECT i AS id, ${PLACED} AS placed,
      ${orNull(2, 10, `placed + to_seconds(${draw(3, 9 * 86_400)})`)} AS shipped,
      (placed + to_seconds(${draw(4, 1000)}))::TIMESTAMPTZ AS seen,
      placed::DATE + ${draw(5, 40)} AS due,
      ${orNull(6, 3, `${draw(7, 520)} // (1 + ${draw(8, 4)})`)} AS customer,
      ${orNull(9, 2, pick(10, quoted('DE|DE|FR|US|US|US|JP|BR|ZZ')))} AS country,
      ${pick(11, quoted('open|paid|paid|sent|returned'))} AS status,
      (${draw(12, 42)} - 2)::SMALLINT AS quantity,
      ${orNull(13, 2, `(${draw(14, 50_000)} * 0.01)::DECIMAL(10, 2)`)} AS price,
      ${orNull(15, 5, `${draw(16, 5000)} * ${draw(17, 5000)} // 1000 / 1000`)} AS weight,
      ${orNull(18, 10, `${pick(19, quoted('-2.5|-0.5|0|0.5|1.5|2.5|1e300|inf|nan'))}::DOUBLE`)} AS score,
      ${orNull(20, 10, `${draw(21, 5)} = 0`)} AS gift,
      (4611686018427387904 + hash(i, 22) // 5)::BIGINT * ${pick(23, [1, -1])} AS big,
      ${orNull(24, 20, pick(25, NOTES))} AS note,
      'https://' || ${pick(26, quoted('www|shop|m'))} || '.example.org/p/' || ${draw(27, 5000)} || '?q=' || ${draw(27, 7)} AS page,
      ${orNull(28, 5, `[${[29, 30, 31].map((salt) => pick(salt, quoted('red|new|sale|bulk')))}][:${draw(32, 4)}]`)} AS tags,
      [${[33, 34].map((salt) => `{sku: 's' || ${draw(salt, 30)}, units: ${draw(salt, 5)}}`)}][:${draw(35, 3)}] AS lines,
      ${orNull(36, 5, `{city: ${pick(37, [...quoted('Lyon|Kyoto|Recife'), 'NULL'])}, floor: ${draw(38, 9)}}`)} AS address,
      ${orNull(39, 10, `'{"source": "' || ${pick(40, quoted('ad|mail'))} || '", "visits": ' || ${draw(41, 8)} || ', "device": {"os": "linux"}}'`)} AS extra
    FROM range(${orders}) AS t (i)`,
  )
  await oracle.addTable(
    'customers',
    `SELECT i AS id, 'Customer ' || lpad(i::VARCHAR, 3, '0') AS name, ${orNull(1, 10, pick(2, quoted('gold|silver|basic')))} AS tier,
      DATE '1930-01-01' + ${draw(3, 27_000)} AS born, ${pick(4, quoted('DE|FR|US|JP'))} AS country
    FROM range(500) AS t (i)`,
  )
  await oracle.addTable('blank', `SELECT 1::BIGINT AS id, 'a' AS label WHERE false`)
  const countries = `('DE', 'Europe', 19), ('FR', 'Europe', 20), ('US', 'Americas', 0), ('BR', 'Americas', 17), ('JP', 'Asia', 10), ('IN', 'Asia', 18)`
  await oracle.addTable('countries', `FROM (VALUES ${countries}) AS t (code, region, vat)`, { format: 'csv' })
}
