import type { Schema } from 'apache-arrow'
import type { Aggregate, Client, Dataset, Plan, StatementOptions } from 'parquet-fetch'
import type { ColumnFacts } from './column-facts.ts'
import type { Opened } from './opened.ts'
import type { Statement } from './view.ts'

/** What the grid shows rows of: the open files, or the result of a statement. */
export interface Relation {
  /** What SQL calls it. */
  name: 'data' | 'result'
  schema: Schema
  columns: ColumnFacts[]
  /** Only where the rows are its own. They can then be read before the code for SQL has loaded. */
  dataset?: Dataset
  /** What the statement read. */
  plan?: Plan
  sql(text: string, options: StatementOptions): Aggregate
  close(): Promise<void>
}

export function relationOfFiles(client: Client, { dataset, columns }: Opened): Relation {
  return {
    name: 'data',
    schema: dataset.schema,
    columns,
    dataset,
    sql: (text, options) => client.sql(text, { ...options, tables: { data: dataset } }),
    close: async () => {},
  }
}

/** A statement that groups, joins or sorts runs once, and its rows are held. Any other is read as the grid scrolls. */
export async function relationOfStatement(
  client: Client,
  { dataset }: Opened,
  { text, mayReadAddresses }: Statement,
  hooks: StatementOptions,
): Promise<Relation> {
  const access = { tables: { data: dataset }, addresses: mayReadAddresses }
  const statement = client.sql(text, { ...access, ...hooks })
  // On its own, a mistake is reported at its place in the editor.
  const schema = await statement.schema()
  const isExplain = String(schema.names) === 'explain_key,explain_value'
  const connection = client.connect(isExplain ? { tables: { result: await statement.toTable() } } : access)
  try {
    if (!isExplain) await connection.exec(`CREATE TABLE result AS ${text}`, hooks)
    const held = await connection.sql('FROM result', hooks).schema()
    return {
      name: 'result',
      schema: held,
      columns: held.fields.map((field) => ({ field })),
      plan: await statement.explain(),
      sql: (inner, options) => connection.sql(inner, options),
      close: () => connection.close(),
    }
  } catch (error) {
    await connection.close()
    throw error
  }
}
