import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'

export function DropZone({ onFiles }: { onFiles(files: File[]): void }): JSX.Element | null {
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
      const files = [...(event.dataTransfer?.files ?? [])]
      if (files.length > 0) onFiles(files)
    })
    return () => listening.abort()
  }, [])
  if (!dragging) return null
  return (
    <div class="drop-zone">
      <strong>Drop Parquet, CSV or log files</strong>
      They are read in this tab, and uploaded nowhere.
    </div>
  )
}
