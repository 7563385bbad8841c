import { render } from 'preact'
import { Viewer } from './model/viewer.ts'
import { Page } from './view/page.tsx'
import './styles/theme.css'
import './styles/controls.css'
import './styles/page.css'
import './styles/table.css'
import './styles/query.css'
import './styles/grid.css'
import './styles/summary.css'
import './styles/dialog.css'
import './styles/bytes.css'
import './styles/panels.css'

const viewer = new Viewer()
void viewer.restore()
addEventListener('popstate', () => void viewer.restore())

const root = document.getElementById('page')
if (root) render(<Page viewer={viewer} />, root)
