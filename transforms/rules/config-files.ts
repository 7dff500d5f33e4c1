// The files that configure proxies, load balancers and clusters.
import type { Model } from '../../src/model/model.js';
import { foldersOnHttp } from '../../src/model/packages.js';

export interface ConfigFile {
  path: string;
  /** With its comment lines blanked, so that offsets hold. */
  text: string;
}

const CONFIG =
  /(?:\.(?:conf|cfg|ya?ml|toml|tf|hcl|bicep|vcl)|(?:^|\/)(?:Caddyfile|\.htaccess|_headers|(?:vercel|firebase|fly|ecs[\w-]*|cloudformation|template)\.json))(?:\.(?:template|tpl|tmpl|j2|example))?$|(?:^|\/)sites-(?:available|enabled)\//;
const UNRELATED = /(?:^|\/)\.github\/|lock\.ya?ml$|openapi|swagger/i;

/** None unless the project serves MCP over HTTP. */
export function configFiles(model: Model): ConfigFile[] {
  return model.memo(configFiles, () =>
    (foldersOnHttp(model).size > 0 ? model.tree.workspace.files : [])
      .filter((path) => CONFIG.test(path) && !UNRELATED.test(path) && !model.sources.isTest(path))
      .map((path) => ({
        path,
        text: (model.tree.text(path) ?? '').replace(/^\uFEFF?[ \t]*(?:#|\/\/).*/gm, (line) => ' '.repeat(line.length)),
      })),
  );
}

export function matchesIn({ path, text }: ConfigFile, pattern: RegExp): { path: string; start: number; end: number }[] {
  return [...text.matchAll(pattern)].map(({ index, 0: match }) => ({ path, start: index, end: index + match.length }));
}
