/* The look of the HTML report. */
#ifndef FENCELINE_REPORT_HTML_STYLE_H
#define FENCELINE_REPORT_HTML_STYLE_H

static const char HTML_STYLE[] =
    ":root { color-scheme: light dark; --ink: #1c2330; --soft: #525d6e; --line: #c9d0db;\n"
    "  --paper: #fff; --panel: #f3f5f9; --red: #fbd9d5; --amber: #ffe2a8; --yellow: #fbf4c4;\n"
    "  --green: #d5f0dc; --blue: #dbe7fb }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf2; --soft: #b4bdcc;\n"
    "  --line: #49536a; --paper: #14181f; --panel: #1e2430; --red: #68241f; --amber: #66430a;\n"
    "  --yellow: #4a4616; --green: #17482b; --blue: #203a63 } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
    "  max-width: 80rem; margin: 0 auto; padding: 1rem 1.25rem }\n"
    "h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.25rem; margin: 1.5rem 0 0 }\n"
    "h3 { font-size: 1rem; margin: 0 } h4 { font-size: .8rem; margin: .5rem 0 .2rem }\n"
    "p, summary { margin: .4rem 0 } p, small, .details, .untried { color: var(--soft) }\n"
    "h2, h3, p, li, pre, summary { overflow-wrap: anywhere } summary { cursor: pointer }\n"
    "b { padding: .05em .45em; border-radius: 4px; color: var(--ink); white-space: nowrap }\n"
    "nav { overflow-x: auto; margin-top: 1rem } table { border-spacing: 4px }\n"
    "th { text-align: left; padding: 0 .6rem; vertical-align: top; max-width: 16rem }\n"
    "tbody th { vertical-align: middle; padding-left: 0 } thead th:first-child { padding: 0 }\n"
    "td { padding: 0 } td.untried { padding: .4rem .6rem }\n"
    "td a { display: block; min-width: 7rem; padding: .4rem .6rem; border-radius: 6px;\n"
    "  color: inherit; font-weight: 600; text-decoration: none; white-space: nowrap }\n"
    "td a:hover, td a:focus { outline: 2px solid var(--ink) }\n"
    "small { display: block; font-weight: 400 }\n"
    ".error, .fault { background: var(--red) } .unchecked { background: var(--amber) }\n"
    ".warning { background: var(--yellow) } .pass, .due { background: var(--green) }\n"
    ".accepted, .note { background: var(--blue) } .unsupported { background: var(--panel) }\n"
    "@media screen { .closed:not(:target) { display: none } }\n"
    "article { border: 1px solid var(--line); border-radius: 8px; padding: .8rem; margin: .8rem 0 "
    "}\n"
    "code, pre { font: 13px/1.5 ui-monospace, monospace } pre { margin: 0; white-space: pre-wrap "
    "}\n"
    ".pair { display: flex; flex-wrap: wrap; gap: 0 1rem; margin-bottom: .5rem }\n"
    ".pair div { flex: 1 1 18rem; min-width: 0 }\n"
    ".pair pre { background: var(--panel); border-radius: 6px; padding: .4rem 0 }\n"
    ".pair span { display: block; padding: 0 .6rem } .due, .fault { font-weight: 700 }\n";

#endif
