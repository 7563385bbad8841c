// Names, values and conditions as SQL spells them.

const RESERVED = new Set(
  `all and anti any array as asc asof at between both by case cast collate columns create cross date desc describe distinct
  else end except exists false fetch for from full glob group having ilike in inner intersect interval into is isnull join
  lateral leading left like limit natural not notnull null offset on or order outer pivot positional qualify right select
  semi similar some table tablesample then time timestamp to trailing true union unpivot using when where window with`.split(
    /\s+/,
  ),
)
/** Strings, quoted names and comments come first, so that no word inside one counts. */
const TOKEN = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|[([{}\])]|\.?[\p{L}\d_]+/gu

export function quoteName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`
}

export const quoteText = (text: string): string => `'${text.replaceAll("'", "''")}'`

/** The parts of a filter that all have to hold. The two ends of a range count as one. */
export function conditionsOf(where: string): string[] {
  const parts: string[] = []
  let [start, depth, isBetween] = [0, 0, false]
  for (const { 0: token, index } of where.matchAll(TOKEN)) {
    if (token.startsWith('--')) return [where]
    if (/^([([{]|case)$/i.test(token)) depth++
    else if (/^([)\]}]|end)$/i.test(token)) depth--
    else if (depth > 0) continue
    else if (/^or$/i.test(token)) return [where]
    else if (/^between$/i.test(token)) isBetween = true
    else if (/^and$/i.test(token)) {
      const opened = /^(.+) >= /s.exec(where.slice(start, index).trim())?.[1]
      const closesRange = opened !== undefined && where.startsWith(` ${opened} < `, index + token.length)
      if (!isBetween && !closesRange) {
        parts.push(where.slice(start, index).trim())
        start = index + token.length
      }
      isBetween = false
    }
  }
  return [...parts, where.slice(start).trim()].filter(Boolean)
}

export function withCondition(where: string, condition: string): string {
  if (where === '' || condition === '') return where + condition
  const parts = conditionsOf(where)
  if (parts.includes(condition)) return where
  const isLoose = parts.length === 1 && /\bor\b|--/i.test(where) && !/^\([^()]*\)$/.test(where)
  return `${isLoose ? `(${endComment(where)})` : where} AND ${condition}`
}

/** Lets more SQL follow text that may end in a comment. */
export const endComment = (text: string): string => (/--.*$/.test(text) ? `${text}\n` : text)

/** A statement without the semicolons that may end it, so that it can stand inside another. */
export function withoutSemicolon(statement: string): string {
  return statement.replace(new RegExp(`${TOKEN.source}|;`, 'gu'), (token) => (token === ';' ? '' : token)).trim()
}

/** Where an error's message puts the mistake, counted from 1. */
export function placeOf(message: string): { line: number; column: number; text: string } | undefined {
  const [, text, line, column] = /^(.*?)\s*\(line (\d+), column (\d+)\)\.?$/s.exec(message) ?? []
  return text === undefined ? undefined : { line: Number(line), column: Number(column), text }
}
