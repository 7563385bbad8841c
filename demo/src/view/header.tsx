import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { isSampleName, SAMPLES } from '../../samples/catalog.ts'
import logo from '../logo.svg'
import { inputOfFiles } from '../model/dropped.ts'
import { countSettings } from '../model/read-settings.ts'
import { type Input, splitUrls } from '../model/view.ts'
import type { Viewer } from '../model/viewer.ts'
import { AccessForm } from './access-form.tsx'
import { CopyButton } from './copy-button.tsx'

function placeholderOf(input: Input): string {
  if ('files' in input) return input.folder || input.files.map((file) => file.name).join(', ')
  return 'Paste https://, s3:// or hf:// addresses, or drop files or a folder'
}

export function Header({ viewer, onSettings }: { viewer: Viewer; onSettings(): void }): JSX.Element {
  const { input } = viewer.view
  const settings = countSettings(viewer.view.read)
  const picker = useRef<HTMLInputElement>(null)
  const urls = splitUrls(viewer.typed)

  const submit = (event: Event): void => {
    event.preventDefault()
    if (viewer.typed.trim()) viewer.openTyped()
  }
  const share = (): string => {
    if (viewer.linkLacksSecret)
      viewer.notify('The link leaves out keys and signatures. Whoever opens it needs their own.')
    return viewer.address
  }
  const pick = (element: HTMLInputElement): void => {
    const files = [...(element.files ?? [])]
    // Lets the same file be picked again after it has changed.
    element.value = ''
    if (files.length > 0) viewer.openInput(inputOfFiles(files))
  }

  return (
    <header>
      <h1>
        <img src={logo} alt="" width="22" height="22" />
        parquet-fetch
      </h1>
      <form class="address" id="address" onSubmit={submit}>
        <input
          type="text"
          inputMode="url"
          aria-label="Addresses of files or a table"
          placeholder={placeholderOf(input)}
          value={viewer.typed}
          onInput={(event) => viewer.editAddress(event.currentTarget.value)}
          autocapitalize="off"
          spellcheck={false}
        />
        <button type="submit" class="primary">
          Open
        </button>
      </form>
      <div class="sources">
        <select
          aria-label="Sample"
          value={'sample' in input ? input.sample : ''}
          onChange={({ currentTarget: { value } }) => isSampleName(value) && viewer.openInput({ sample: value })}
        >
          <option value="" disabled>
            Samples
          </option>
          {Object.entries(SAMPLES).map(([name, { title }]) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
        <button type="button" onClick={() => picker.current?.click()}>
          Files…
        </button>
        <input ref={picker} type="file" multiple hidden onChange={(event) => pick(event.currentTarget)} />
        <button type="button" onClick={onSettings}>
          {settings > 0 ? `Options (${settings})` : 'Options'}
        </button>
        <CopyButton label="Share" done="Link copied" text={share} disabled={'files' in input} />
      </div>
      <AccessForm viewer={viewer} urls={urls} />
    </header>
  )
}
