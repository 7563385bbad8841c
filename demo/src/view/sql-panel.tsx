import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { straightenQuotes } from '../model/typed-text.ts'
import type { Viewer } from '../model/viewer.ts'
import type { Editor } from './editor.ts'

interface Props {
  viewer: Viewer
  /** The statement as it is being typed. */
  text: string
  onEdit(text: string): void
}

export function SqlPanel({ viewer, text, onEdit }: Props): JSX.Element {
  const { client, opened } = viewer
  const parent = useRef<HTMLDivElement>(null)
  const [editor, setEditor] = useState<Editor | 'failed'>()
  const latest = useRef({ text, onEdit })
  latest.current = { text, onEdit }

  // Editing or running a link's statement is not yet agreeing to all that it may read.
  const run = (): void =>
    viewer.runStatement({
      text: straightenQuotes(latest.current.text),
      mayReadAddresses: viewer.view.statement?.mayReadAddresses ?? true,
    })
  const edit = (edited: string): void => {
    latest.current.text = edited
    latest.current.onEdit(edited)
  }

  useEffect(() => {
    if (!client || !opened || !parent.current) return
    const options = { parent: parent.current, client, dataset: opened.dataset, onEdit: edit, onRun: run }
    const created = import('./editor.ts').then(({ createEditor }) => createEditor({ ...options, text }))
    created.then(setEditor, () => setEditor('failed'))
    return () => {
      setEditor(undefined)
      created.then((one) => one.destroy()).catch(() => {})
    }
  }, [client, opened])
  useEffect(() => {
    if (typeof editor === 'object') editor.show(latest.current.text)
  }, [editor, text])

  return (
    <div class="sql">
      <div ref={parent} class="editor" aria-busy={opened !== undefined && !editor}>
        {typeof editor !== 'object' && <pre>{text}</pre>}
      </div>
      <button type="button" class="primary" disabled={!opened} onClick={run}>
        Run
      </button>
      <p class={editor === 'failed' ? 'note invalid' : 'note'}>
        {editor === 'failed' ? (
          'The editor could not be loaded. Check your connection, and load the page again.'
        ) : (
          <>
            The open files are the table <code>data</code>. Ctrl or ⌘ with Enter runs the statement.
          </>
        )}
      </p>
    </div>
  )
}
