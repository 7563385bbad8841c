import { render } from 'preact'
import { viewOfAddress } from './model/view.ts'
import { Viewer } from './model/viewer.ts'
import { Page } from './view/page.tsx'
import './styles/theme.css'
import './styles/controls.css'
import './styles/page.css'
import './styles/table.css'
import './styles/grid.css'
import './styles/bytes.css'
import './styles/panels.css'

const viewer = new Viewer()
void viewer.open(viewer.view)
addEventListener('popstate', () => void viewer.open(viewOfAddress(location.search)))

const root = document.getElementById('page')
if (root) render(<Page viewer={viewer} />, root)
