/* A diagram as a web page that needs nothing but itself. */
#include "base/memory.h"
#include "cli/graph/svg.h"

/* The page's policy admits the style sheet and the script by their SHA-256, and nothing else.
 * After a change to either, tests/test_graph.py gives the new value. */
#define STYLE_HASH "9da+ipQQ6KiUYcCYbk4a0aPUTxtz1pNqR2CSkNTpg7U="
#define SCRIPT_HASH "GNLzAGU3l4t2HPhX9dtPXo4ayLlOPUeUtdw2xyX/frw="

static const char style[] =
    ":root{color-scheme:light dark;--page:#fff;--ink:#1c2430;--soft:#5a6675;--line:#7a8696;"
    "--rule:#dde2e8;--blue:#2563c9;--violet:#7648c8;--amber:#96600a;--green:#17784f;--red:#c2412d}"
    "@media(prefers-color-scheme:dark){:root{--page:#12161c;--ink:#e6ebf1;--soft:#9ba7b6;"
    "--line:#7f8b9b;--rule:#2b333e;--blue:#6ea8ff;--violet:#b796f5;--amber:#e3b158;"
    "--green:#57c796;--red:#ff8f78}}"
    "body{margin:0;height:100vh;display:flex;flex-direction:column;background:var(--page);"
    "color:var(--ink);font:13px system-ui,sans-serif}"
    "header,footer{display:flex;flex-wrap:wrap;align-items:center;gap:6px 18px;padding:10px 18px;"
    "color:var(--soft);border:solid var(--rule);border-width:0 0 1px}"
    "footer{border-width:1px 0 0}footer span{display:flex;align-items:center;gap:6px}"
    "h1{margin:0;font-size:16px;color:var(--ink)}nav{margin-left:auto}"
    "button{min-width:32px;margin-left:4px;padding:4px 8px;font:inherit;color:var(--ink);"
    "background:none;border:1px solid var(--rule);border-radius:6px;cursor:pointer}"
    "main{flex:1;display:flex;overflow:auto;padding:12px}#graph{flex:none;margin:auto}"
    "text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:var(--ink);"
    "text-anchor:middle}"
    ".node{--hue:var(--blue)}.operator,.host{--hue:var(--violet)}.machine{--hue:var(--soft)}"
    ".module{--hue:var(--green)}.link{--hue:var(--line)}.timer{--hue:var(--amber)}"
    ".logs{--hue:var(--soft)}.far{--hue:var(--blue)}.waits{--hue:var(--red)}"
    "rect{fill:var(--page)}"
    ".shape rect,.timer rect,.logs rect,.far rect{stroke:var(--hue);"
    "fill:color-mix(in srgb,var(--hue) 12%,var(--page))}"
    ".shape rect{stroke-width:1.5}.shape{outline:none}.shape:focus rect{stroke-width:3}"
    ".frame rect{fill:var(--hue);fill-opacity:.05;stroke:var(--hue);stroke-opacity:.65}"
    ".module rect{stroke-dasharray:6 4}"
    ".heading{text-anchor:start;font-weight:700;fill:var(--hue);stroke:var(--page);stroke-width:3;"
    "stroke-linejoin:round;paint-order:stroke;pointer-events:none}"
    ".name{font-size:13px;font-weight:700}.about{fill:var(--soft)}"
    ".source{font-weight:700;fill:var(--hue)}.type{fill:var(--green)}"
    ".queue{fill:var(--soft);font-style:italic}.waits .queue{fill:var(--red)}"
    ".line{fill:none;stroke:var(--hue);stroke-width:1.4}.arrow{fill:var(--hue)}"
    ".waits .line{stroke-width:2.6}.timer .line,.logs .line{stroke-dasharray:3 3}"
    ".dim{opacity:.18}";

static const char script[] =
    "const svg=document.getElementById('graph'),view=svg.parentNode,"
    "{width,height}=svg.viewBox.baseVal,parts=[...svg.querySelectorAll('[data-ends]')];"
    "let scale;const zoom=to=>{scale=to;svg.setAttribute('width',width*to);"
    "svg.setAttribute('height',height*to)},"
    "fit=()=>Math.min(1.25,(view.clientWidth-26)/width,(view.clientHeight-26)/height),"
    "ends=part=>part.dataset.ends.split(' ');zoom(Math.max(fit(),.7));"
    "for(const b of document.querySelectorAll('button'))"
    "b.onclick=()=>zoom(+b.value?scale*b.value:fit());"
    "for(const name of['pointerover','focusin'])document.addEventListener(name,event=>{"
    "const at=event.target.closest('[data-ends]'),"
    "lit=new Set(at&&parts.filter(p=>ends(at).length>1?p==at:ends(p).includes(at.dataset.ends))),"
    "near=new Set([...lit].flatMap(ends));"
    "for(const p of parts)p.classList.toggle('dim',!!at&&!lit.has(p)&&!near.has(p.dataset.ends))})";

static void add_legend(struct text *out)
{
    static const char box[] = "<rect x=\"1\" y=\"1\" width=\"24\" height=\"14\" rx=\"4\"/>";
    static const char arrow[] = "<path class=\"line\" d=\"M0 8h18\"/>"
                                "<path class=\"arrow\" d=\"M26 8l-9 -4.5v9z\"/>";
    static const struct {
        const char *style;
        const char *sample;
        const char *meaning;
    } keys[] = {
        {"shape node", box, "node"},
        {"shape operator", box, "operator"},
        {"frame host", box, "node of operators"},
        {"frame module", box, "module"},
        {"frame machine", box, "machine"},
        {"link timer", box, "timer"},
        {"link logs", box, "logs"},
        {"link", arrow, "drops when full"},
        {"link waits", arrow, "sender waits when full"},
    };
    dora__text_add(out, "<footer>\n");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        dora__text_format(
            out, "<span><svg width=\"26\" height=\"16\"><g class=\"%s\">%s</g></svg>%s</span>\n",
            keys[i].style, keys[i].sample, keys[i].meaning);
    dora__text_add(out, "</footer>\n");
}

void page_write(const struct diagram *diagram, const char *title, struct text *out)
{
    dora__text_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
                        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
                        " style-src 'sha256-" STYLE_HASH "'; script-src 'sha256-" SCRIPT_HASH "';"
                        " base-uri 'none'; form-action 'none'\"/>\n"
                        "<meta name=\"viewport\" content=\"width=device-width\"/>\n<title>");
    markup_add_text(out, title);
    dora__text_format(out, "</title>\n<style>%s</style>\n</head>\n<body>\n<header><h1>", style);
    markup_add_text(out, title);
    dora__text_add(out, "</h1><nav><button value=\"0.8\" aria-label=\"Zoom out\">&#8722;</button>"
                        "<button value=\"1.25\" aria-label=\"Zoom in\">+</button>"
                        "<button value=\"0\">Fit</button></nav></header>\n<main>\n");
    svg_write(diagram, out);
    dora__text_add(out, "</main>\n");
    add_legend(out);
    dora__text_format(out, "<script>%s</script>\n</body>\n</html>\n", script);
}
