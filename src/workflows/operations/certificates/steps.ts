import type { CertificateStep } from '../../../domain/operations/certificates/steps.ts';
import { newOrOld, type StepRunners } from '../../visit/node-visit.ts';

export const CERTIFICATE_STEP_RUNNERS: StepRunners<CertificateStep> = {
  async 'issue-certificates'(node) {
    node.drafted = await node.control.unless(['abort'], () =>
      node.begin('certificates', 'Request and sign the new certificates').issueCertificates(node.assignment),
    );
  },
  async 'install-certificates'(node, _, files) {
    const summary = `Install the ${files === 'snapshot' ? 'old' : 'new'} certificates, and restart what must restart`;
    node.noteChange();
    await node.begin('certificates', summary).installCertificates(node.assignment, newOrOld(files));
  },
  async 'prove-certificates'(node, _, files) {
    const activities = node.begin('prove', 'Prove that its certificates are served and accepted');
    await activities.proveCertificates(node.assignment, node.drafted, newOrOld(files));
  },
  async 'restart-pods'(node) {
    node.noteChange();
    await node.begin('drain', 'Restart the pods that the drain has left').restartPods(node.assignment);
  },
};
