import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { isSampleName, SAMPLES } from '../../samples/catalog.ts'
import logo from '../logo.svg'
import type { S3Access } from '../model/connection.ts'
import { addressOf, type Input, splitUrls } from '../model/view.ts'
import type { Viewer } from '../model/viewer.ts'
import { CopyButton } from './copy-button.tsx'
import { useDraft } from './hooks.ts'

const S3_FIELDS: { name: keyof S3Access; label: string; hint?: string; secret?: boolean }[] = [
  { name: 'endpoint', label: 'Endpoint', hint: 'empty for AWS' },
  { name: 'region', label: 'Region', hint: 'us-east-1' },
  { name: 'accessKeyId', label: 'Access key ID', hint: 'empty if public' },
  { name: 'secretAccessKey', label: 'Secret access key', secret: true },
  { name: 'sessionToken', label: 'Session token', hint: 'optional', secret: true },
]

const NO_ACCESS: S3Access = { endpoint: '', region: '', accessKeyId: '', secretAccessKey: '', sessionToken: '' }

function placeholderOf(input: Input): string {
  if ('files' in input) return input.files.map((file) => file.name).join(', ')
  return 'Paste https:// or s3:// addresses, or drop files on the page'
}

export function Header({ viewer }: { viewer: Viewer }): JSX.Element {
  const { input } = viewer.view
  const [text, setText] = useDraft('urls' in input ? input.urls.join(' ') : '', input)
  const [access, setAccess] = useState(NO_ACCESS)
  const picker = useRef<HTMLInputElement>(null)
  const urls = splitUrls(text)

  const submit = (event: Event): void => {
    event.preventDefault()
    if (urls.length > 0) viewer.openInput({ urls }, access)
  }
  const pick = (element: HTMLInputElement): void => {
    const files = [...(element.files ?? [])]
    // Lets the same file be picked again after it has changed.
    element.value = ''
    if (files.length > 0) viewer.openInput({ files })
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
          aria-label="Addresses of Parquet, CSV or log files"
          placeholder={placeholderOf(input)}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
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
        <CopyButton label="Share" done="Link copied" text={addressOf(viewer.view)} disabled={'files' in input} />
      </div>
      {urls.some((url) => url.startsWith('s3://')) && (
        <fieldset class="s3">
          <legend>
            S3 access. It stays in this tab’s memory: never in the address, in storage or in a shared link.
          </legend>
          {S3_FIELDS.map(({ name, label, hint, secret }) => (
            <label key={name}>
              {label}
              <input
                {...(secret ? { type: 'password' } : { type: 'text' })}
                form="address"
                placeholder={hint}
                autocomplete="off"
                spellcheck={false}
                value={access[name]}
                onInput={(event) => setAccess({ ...access, [name]: event.currentTarget.value.trim() })}
              />
            </label>
          ))}
        </fieldset>
      )}
    </header>
  )
}
