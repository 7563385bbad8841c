import { MAX_DROPPED_FILES } from './limits.ts'
import type { Input } from './view.ts'

/** What writers and people leave beside their data. In a folder, the library skips these itself. */
const NOT_DATA = /^[._]|^(readme|license|licence)\b|\.(md|crc)$/i

export function inputOfFiles(files: File[]): Input {
  const data = files.filter(({ name }) => !NOT_DATA.test(name))
  return { files: data.length > 0 ? data : files }
}

/** With a folder among them, the files are named by their paths, and the library lists them as it would a bucket. */
export async function inputOfDrop({ items }: DataTransfer): Promise<Input> {
  // The browser empties `items` once the event has been handled.
  const dropped = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }))
  const loose = dropped.flatMap(({ entry, file }) => (file && !entry?.isDirectory ? [file] : []))
  const folders = dropped.flatMap(({ entry }) => (entry?.isDirectory ? [entry as FileSystemDirectoryEntry] : []))
  if (folders.length === 0) return inputOfFiles(loose)
  const files = [...loose]

  async function addFolder(folder: FileSystemDirectoryEntry): Promise<void> {
    for (const entry of await entriesOf(folder)) {
      if (entry.isDirectory) await addFolder(entry as FileSystemDirectoryEntry)
      else {
        const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))
        files.push(new File([file], entry.fullPath.slice(1)))
      }
      if (files.length > MAX_DROPPED_FILES) throw new Error(`Drop at most ${MAX_DROPPED_FILES} files at a time.`)
    }
  }

  for (const folder of folders) await addFolder(folder)
  if (files.length === 0) throw new Error('That folder holds no file.')
  return { files, folder: dropped.length === 1 ? `${folders[0].name}/` : '' }
}

/** A reader gives a hundred or so at a time. */
async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader()
  const entries: FileSystemEntry[] = []
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject))
    if (more.length === 0) return entries
    entries.push(...more)
  }
}
