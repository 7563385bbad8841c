import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { inputOfDrop } from '../model/dropped.ts'
import { messageOf } from '../model/format.ts'
import type { Viewer } from '../model/viewer.ts'

export function DropZone({ viewer }: { viewer: Viewer }): JSX.Element | null {
  const [dragging, setDragging] = useState(false)
  useEffect(() => {
    const listening = new AbortController()
    const on = (type: 'dragover' | 'dragleave' | 'drop', handle: (event: DragEvent) => void): void =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return
          event.preventDefault()
          handle(event)
        },
        { signal: listening.signal },
      )
    on('dragover', () => setDragging(true))
    on('dragleave', (event) => setDragging(event.relatedTarget !== null))
    on('drop', (event) => {
      setDragging(false)
      inputOfDrop(event.dataTransfer as DataTransfer).then(
        (input) => viewer.openInput(input),
        (error) => viewer.notify(messageOf(error)),
      )
    })
    return () => listening.abort()
  }, [])
  if (!dragging) return null
  return (
    <div class="drop-zone">
      <strong>Drop Parquet, CSV or log files, a folder of them, or a table</strong>
      They are read in this tab, and uploaded nowhere.
    </div>
  )
}
