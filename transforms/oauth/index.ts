// Binds authorization responses and stored credentials to the authorization server that they come from.
import { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { type PackageCode, packagesOf } from '../../src/model/package-code.js';
import { declaredRange } from '../../src/workspace/manifest.js';
import { CLIENT } from '../sdk-v2/symbols.js';
import { type Outcome, joinOutcomes } from '../transform.js';
import { sendIssuer } from './authorization-server.js';
import { updateProviders } from './provider.js';
import { passIssuer } from './redeem.js';

export function oauth(model: Model): Outcome {
  return joinOutcomes(
    packagesOf(model).flatMap((code) => [
      change(code, 'server', 'Send iss with each authorization response', (draft) => sendIssuer(code, draft)),
      change(code, 'client', 'Check the issuer when signing in, and keep it with the credentials', (draft) =>
        // SDK 1 takes neither.
        declaredRange(code.home.manifest, CLIENT) ? [...passIssuer(code, draft), ...updateProviders(code, draft)] : [],
      ),
    ]),
  );
}

function change({ home }: PackageCode, side: string, title: string, write: (draft: Draft) => Report[]): Outcome {
  const draft = new Draft(`oauth:${home.folder === '.' ? '' : `${home.folder}#`}${side}`, title, ['sdk-v2']);
  const reports = write(draft);
  return { drafts: draft.edits.size > 0 ? [draft] : [], reports };
}
