$ErrorActionPreference = 'Stop'
$OnWindows = [Environment]::OSVersion.Platform -eq 'Win32NT'
$Root = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Root).TrimEnd('\', '/')

# ---- Functions. The plan follows them. ----

function Wizard-Path($Below) { [IO.Path]::GetFullPath("$Root/$Below") }
function Wizard-Step($Title) { Write-Host "`n==> $Title" }
function Wizard-Say($Text) { Write-Host $Text }
function Wizard-Stop { [Console]::Error.WriteLine('Stopped: ' + ($args -join "`n")); exit 1 }
function Wizard-Remove($Path) { if (Wizard-Exists $Path) { Remove-Item -LiteralPath $Path -Recurse -Force } }
function Wizard-Folder($Path) { [void][IO.Directory]::CreateDirectory($Path) }
function Wizard-Python($Prefix) { if ($OnWindows) { "$Prefix\python.exe" } else { "$Prefix/bin/python" } }
function Wizard-Mark($Path) { Wizard-Save $Path '' }
function Wizard-Contains($Path, $Pattern) { (Wizard-Exists $Path) -and [bool]([IO.File]::ReadAllLines($Path) -cmatch $Pattern) }

# The first path that matches, or else the pattern.
function Wizard-First($Folder, $Pattern) {
    $found = @(Get-Item -Path "$([WildcardPattern]::Escape($Folder))/$Pattern" -ErrorAction SilentlyContinue)
    if ($found) { $found[0].FullName } else { "$Folder/$Pattern" }
}

# If patterns follow, something in that folder must match one.
function Wizard-Exists($Path) {
    if (-not $args) { return Test-Path -LiteralPath $Path }
    [bool]($args | Where-Object { (Wizard-First $Path $_) -ne "$Path/$_" })
}

function Wizard-Save($Path, $Text) {
    Wizard-Folder ([IO.Path]::GetDirectoryName($Path))
    [IO.File]::WriteAllText($Path, "$Text`n".Replace("`r`n", "`n"))
}

$Files, $Work = (Wizard-Path 'cache/files'), (Wizard-Path 'cache/tmp')
$Curl, $Tar = if ($OnWindows) { "$env:SystemRoot\System32\curl.exe", "$env:SystemRoot\System32\tar.exe" } else { 'curl', 'tar' }
$Variables = @{ PYTHONHOME = $null; PYTHONPATH = $null }
function Wizard-SetVariables { foreach ($pair in $args) { $name, $value = $pair -split '=', 2; $Variables[$name] = $value } }

# Only what needs quotes gets them: wsl.exe does not know its own options inside quotes.
function Wizard-CommandLine($Words) {
    ($Words | ForEach-Object {
        if ($_ -match '^[^\s"]+$') { $_ } else { '"' + ($_ -replace '(\\*)"', '$1$1\"' -replace '(\\+)$', '$1$1') + '"' }
    }) -join ' '
}

# Runs a program in the cache, and returns its status. The caller's session keeps its own variables.
function Wizard-Start($Words, $More = @{}, $Folder = $Files) {
    $start = New-Object Diagnostics.ProcessStartInfo
    $start.FileName, $start.WorkingDirectory, $start.UseShellExecute = $Words[0], $Folder, $false
    $start.Arguments = Wizard-CommandLine @($Words | Select-Object -Skip 1)
    @($start.Environment.Keys) -match '^(CONDA|MAMBA)' | ForEach-Object { [void]$start.Environment.Remove($_) }
    foreach ($pair in ($Variables + $More).GetEnumerator()) {
        if ($pair.Value) { $start.Environment[$pair.Key] = $pair.Value } else { [void]$start.Environment.Remove($pair.Key) }
    }
    $process = [Diagnostics.Process]::Start($start)
    $process.WaitForExit()
    $process.ExitCode
}

function Wizard-Run { if (Wizard-Start $args) { Wizard-Stop "$($args[0]) failed." } }

function Wizard-MayFail { [void](Wizard-Start $args) }

# Variables, as NAME=VALUE, may stand before the program.
function Wizard-RunIn($Folder) {
    $more, $words = @{}, $args
    while ($words[0] -cmatch '(?s)^([A-Z_0-9]+)=(.*)') { $more[$Matches[1]], $words = $Matches[2], @($words | Select-Object -Skip 1) }
    $finder = @(if (-not $OnWindows) { 'env' }) # which looks in the new PATH
    if (Wizard-Start ($finder + $words) $more $Folder) { Wizard-Stop "$($words[0]) failed." }
}

# Whether the program succeeds, and a line of its output matches.
function Wizard-Prints($Pattern, $Program) {
    $ErrorActionPreference = 'Continue'
    try { $output = & $Program @args 2>$null } catch { return $false }
    $LASTEXITCODE -eq 0 -and [bool](@($output) + '' -cmatch $Pattern)
}

# Checks the computer, and makes the home.
function Wizard-Begin($Platform) {
    $kind = if ($OnWindows) { $env:PROCESSOR_ARCHITECTURE } else { uname -sm }
    $here = @{
        'AMD64' = 'win-64'; 'ARM64' = 'win-arm64'; 'Linux x86_64' = 'linux-64'; 'Linux aarch64' = 'linux-aarch64'
        'Darwin x86_64' = 'osx-64'; 'Darwin arm64' = 'osx-arm64'
    }[$kind]
    if ($here -ne $Platform) { Wizard-Stop "this script is for $Platform, but this computer is $kind." }
    foreach ($tool in $Curl, $Tar) {
        if (-not (Get-Command $tool -ErrorAction SilentlyContinue)) { Wizard-Stop "install $tool first." }
    }
    if (-not (Wizard-Exists "$Root/gpu-wizard.json")) {
        foreach ($path in 'envs', 'cache', 'state' | ForEach-Object { Wizard-Path $_ }) {
            if (Wizard-Exists $path) { Wizard-Stop "$path already exists and was not created by GPU Wizard." }
        }
        Wizard-Save "$Root/gpu-wizard.json" (@{ format = 1; made_root = -not (Wizard-Exists $Root) } | ConvertTo-Json)
    }
    Wizard-Remove $Work
    Wizard-Folder $Files
    Wizard-Folder "$Root/state"
    Wizard-Folder $Work
}

# Goes on only in a new folder, or in one that a script with the same files made.
function Wizard-Claim($Prefix, $Id) {
    if (Wizard-Exists "$Prefix/.gpu-wizard.json.$Id") { return }
    if ((Wizard-Exists $Prefix) -and (Get-ChildItem -LiteralPath $Prefix -Force)) {
        Wizard-Stop "$Prefix already exists and was not created by this script. Move it, or choose another install folder."
    }
    Wizard-Save "$Prefix/.gpu-wizard.json.$Id" ''
}

function Wizard-Matches($Path, $Sum) { (Wizard-Exists $Path) -and (Get-FileHash -LiteralPath $Path -Algorithm SHA256).Hash -eq $Sum }

# Gets a file into the cache from the addresses that follow, and adds it to a list.
function Wizard-Fetch($List, $Name, $Sum) {
    $folder, $why = $Sum.Substring(0, 32), 'could not be downloaded'
    $file, $partial = "$Files/$folder/$Name", "$Files/$folder/partial"
    [IO.File]::AppendAllText("$Work/$List", "./$folder/$Name`n")
    if (Wizard-Matches $file $Sum) { return }
    Wizard-Say $Name
    Wizard-Folder "$Files/$folder"
    foreach ($url in $args * 3) {
        $status = if (Wizard-Matches $partial $Sum) { 0 } else {
            Wizard-Start @(
                $Curl, '--fail', '--location', '--globoff', '--silent', '--show-error', '--netrc-optional', '--retry', 2,
                '--connect-timeout', 20, '--speed-limit', 500, '--speed-time', 60, '--continue-at', '-',
                '--max-filesize', '8000000000', '--output', "$folder/partial", '--url', $url)
        }
        if (Wizard-Matches $partial $Sum) {
            Wizard-Remove $file
            [IO.File]::Move($partial, $file)
            return
        }
        if ($status -eq 0) { $why = "does not have the SHA-256 $Sum" }
        if ($status -in 0, 33, 36, 63) { Wizard-Remove $partial } # wrong bytes, no resuming, or too much
    }
    Wizard-Stop "$Name $why."
}

# Goes on once the user has put one file into the folder. The instructions follow.
function Wizard-Supply($Folder) {
    Wizard-Folder $Folder
    $found = @(Get-ChildItem -LiteralPath $Folder -File)
    if ($found.Count -ne 1) { Wizard-Stop @args $Folder }
}

$Micromamba = if ($OnWindows) { 'Library/bin/micromamba.exe' } else { 'bin/micromamba' }
function Wizard-UnpackMicromamba { Wizard-Run $Tar '-xf' ([IO.File]::ReadAllText("$Work/micromamba").Trim()) '-C' $Work $Micromamba }

# One of the wizard's own edits, in the Python last created.
function Wizard-Edit { Wizard-Run $Python '-I' '-S' '-B' "$Work/edits/edits.py" @args }

# Links the conda packages, offline and apart from the user's own conda.
function Wizard-Create($Prefix, $List) {
    $script:Python = Wizard-Python $Prefix
    if ((Wizard-Exists "$Prefix/.gpu-wizard.json.conda") -and (Wizard-Exists $Python)) { return }
    Wizard-Folder "$Prefix/conda-meta"
    # Without their records, the packages are linked afresh.
    [IO.Directory]::GetFiles("$Prefix/conda-meta", '*.json') | ForEach-Object { Wizard-Remove $_ }
    [IO.File]::AppendAllText("$Prefix/conda-meta/history", '')
    Wizard-Save "$Work/$List.txt" ("@EXPLICIT`n" + [IO.File]::ReadAllText("$Work/$List"))
    $words = "$Work/$Micromamba", 'install', '--yes', '--quiet', '--offline', '--no-rc', '--no-pyc', '--always-copy',
        '--root-prefix', (Wizard-Path 'cache/micromamba'), '--prefix', $Prefix, '--file', "$Work/$List.txt"
    if (Wizard-Start $words @{ HOME = $Work; USERPROFILE = $Work }) { Wizard-Stop 'micromamba failed.' }
    Wizard-Save "$Prefix/.gpu-wizard.json.conda" ''
}

# Source packages go last, to be built with the wheels' setuptools. Variables follow, as NAME=VALUE.
function Wizard-InstallWheels($Prefix, $List) {
    if (Wizard-Exists "$Prefix/.gpu-wizard.json.wheel") { return }
    $words = (Wizard-Python $Prefix), '-I', '-m', 'pip', '--isolated', '--disable-pip-version-check', 'install', '--quiet',
        '--no-index', '--no-deps', '--no-cache-dir', '--no-compile', '--no-build-isolation', '--no-warn-script-location', '--ignore-installed',
        '--requirement', "$Work/$List.part"
    $nothing = if ($OnWindows) { 'nul' } else { '/dev/null' }
    $more = @{ HOME = $Work; PIP_CONFIG_FILE = $nothing }
    foreach ($setting in $args) { $name, $value = $setting -split '=', 2; $more[$name] = $value }
    $lines = @([IO.File]::ReadAllLines("$Work/$List"))
    foreach ($part in ($lines -like '*.whl' -join "`n"), ($lines -notlike '*.whl' -join "`n")) {
        if (-not $part) { continue }
        Wizard-Save "$Work/$List.part" $part
        if (Wizard-Start $words $more) { Wizard-Stop 'pip failed.' }
    }
    Wizard-Save "$Prefix/.gpu-wizard.json.wheel" ''
}

# Merges the archives' top folders.
function Wizard-Unpack($Prefix, $List, $Folder) {
    if ((Wizard-Exists "$Prefix/.gpu-wizard.json.archive") -and (Wizard-Exists $Folder)) { return }
    Wizard-Remove $Folder
    Wizard-Folder $Folder
    foreach ($archive in [IO.File]::ReadAllLines("$Work/$List")) { Wizard-Run $Tar '-xf' $archive '-C' $Folder '--strip-components' 1 }
    Wizard-Save "$Prefix/.gpu-wizard.json.archive" ''
}

# The limits are branches, and 0 is none.
function Wizard-HasDriver([int]$Lowest, [int]$Highest) {
    $found = try { "$(nvidia-smi '--query-gpu=driver_version' '--format=csv,noheader')" } catch { '' }
    $found -match '^(\d+)\.' -and [int]$Matches[1] -ge $Lowest -and (-not $Highest -or [int]$Matches[1] -le $Highest)
}
