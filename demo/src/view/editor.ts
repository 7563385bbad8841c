// Loaded when the SQL tab first opens.

import { acceptCompletion, autocompletion, closeBrackets } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { SQLDialect, sql } from '@codemirror/lang-sql'
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { type Diagnostic, linter } from '@codemirror/lint'
import type { Text } from '@codemirror/state'
import { EditorView, keymap, tooltips } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import type { Client, Dataset } from 'parquet-fetch'
import { explainError } from '../model/remedies.ts'
import { placeOf, quoteName } from '../model/sql-text.ts'

interface Options {
  parent: HTMLElement
  text: string
  client: Client
  dataset: Dataset
  onEdit(text: string): void
  onRun(): void
}

export interface Editor {
  show(text: string): void
  destroy(): void
}

const TYPING_PAUSE = 400
const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent)' },
  { tag: [tags.string, tags.number], color: 'var(--string)' },
  { tag: tags.comment, color: 'var(--dim)' },
])

export async function createEditor({ parent, text, client, dataset, onEdit, onRun }: Options): Promise<Editor> {
  const listWords = async (table: string): Promise<string> =>
    (await client.sql(`FROM ${table}()`).toArray()).flatMap(Object.values).join(' ')
  const [keywords, builtin] = await Promise.all(['duckdb_keywords', 'duckdb_functions'].map(listWords))
  const columns = dataset.schema.fields.map(({ name }) => ({
    label: name,
    apply: quoteName(name),
    type: 'property',
    boost: 1,
  }))

  /** Binds the statement and reads nothing. An address in it is refused here, and looked at only when it runs. */
  async function findMistakes({ state: { doc } }: EditorView): Promise<Diagnostic[]> {
    try {
      await client.sql(doc.toString(), { tables: { data: dataset } }).schema()
      return []
    } catch (error) {
      return (error as { code?: string }).code === 'ACCESS_DENIED' ? [] : markMistake(doc, explainError(error))
    }
  }

  function run(): boolean {
    onRun()
    return true
  }

  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      keymap.of([{ key: 'Mod-Enter', run }, { key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      sql({ dialect: SQLDialect.define({ keywords, builtin }), schema: { data: columns }, defaultTable: 'data' }),
      linter(findMistakes, { delay: TYPING_PAUSE }),
      [history(), autocompletion({ icons: false }), closeBrackets(), bracketMatching(), syntaxHighlighting(COLOURS)],
      tooltips({ position: 'fixed' }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL', tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onEdit(state.doc.toString())),
    ],
  })
  return {
    show(insert) {
      const { doc } = view.state
      if (insert !== doc.toString()) view.dispatch({ changes: { from: 0, to: doc.length, insert } })
    },
    destroy: () => view.destroy(),
  }
}

function markMistake(doc: Text, message: string): Diagnostic[] {
  const place = placeOf(message)
  if (!place || place.line > doc.lines) return []
  const line = doc.line(place.line)
  const from = Math.min(line.to, line.from + place.column - 1)
  const word = /^("[^"]*"|'[^']*'|[\p{L}\d_]+|\S)?/u.exec(doc.sliceString(from, line.to))?.[0] ?? ''
  return [{ from, to: from + word.length, severity: 'error', message: place.text }]
}
