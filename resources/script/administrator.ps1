# Returns the program's status. Windows asks for consent, and sudo for a password.
function Wizard-StartAsRoot($Words) {
    Wizard-Say "# $Words"
    if (-not $OnWindows) {
        $first = 'sh', '-c', 'umask 022 && exec "$@"', 'sh', 'env', '-u', 'TMPDIR', '-u', 'TEMP', '-u', 'TMP', '-u', 'XDG_CACHE_HOME'
        if ((id -u) -ne '0') { $first = @('sudo') + $first }
        return Wizard-Start ($first + 'DEBIAN_FRONTEND=noninteractive' + $Words)
    }
    $start = New-Object Diagnostics.ProcessStartInfo $Words[0], (Wizard-CommandLine @($Words | Select-Object -Skip 1))
    $start.UseShellExecute, $start.Verb = $true, 'runas'
    $process = try { [Diagnostics.Process]::Start($start) } catch { Wizard-Stop "$($Words[0]) could not start as administrator." }
    $process.WaitForExit()
    $process.ExitCode
}

function Wizard-AsRoot { if (Wizard-StartAsRoot $args) { Wizard-Stop "$($args[0]) failed." } }
function Wizard-EditAsRoot { Wizard-AsRoot $Python '-I' '-S' '-B' "$Work/edits/edits.py" @args }
function Wizard-AsRootMayFail { [void](Wizard-StartAsRoot $args) }

# Windows only. The installer and its arguments follow; $Successes is a pattern for its status.
function Wizard-RunInstaller($Signer, $Successes) {
    $signature = Get-AuthenticodeSignature -LiteralPath $args[0]
    if ($signature.Status -ne 'Valid' -or $signature.SignerCertificate.Subject -notmatch "(^|, )O=$Signer(,|`$)") {
        Wizard-Stop "$($args[0]) does not have the signature of $Signer."
    }
    $status = Wizard-StartAsRoot $args
    if ($status -notmatch "^($Successes)`$") { Wizard-Stop "$($args[0]) failed with the status $status." }
}
